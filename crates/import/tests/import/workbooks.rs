//! A cell is read as the sheet shows it, or as where it leads.

use crate::limits::{RELATIONS, workbook};
use crate::told;

fn text(text: &str) -> String {
    format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#)
}

#[test]
fn a_code_keeps_the_zeros_of_its_format_and_a_named_link_gives_its_address() {
    let rows = [
        text("url") + &text("code"),
        text("Our manual") + r#"<c s="1"><v>42</v></c>"#,
        text("A formula's name") + r#"<c><v>43</v></c>"#,
    ];
    let sheet = format!(
        r#"<worksheet xmlns:r="{RELATIONS}"><sheetData><row>{}</row></sheetData>
           <hyperlinks><hyperlink ref="A2" r:id="h" location="top"/></hyperlinks></worksheet>"#,
        rows.join("</row><row>")
    );
    let targets = format!(
        r#"<Relationships><Relationship Id="h" Type="{RELATIONS}/hyperlink" Target="https://example.com/docs"
           TargetMode="External"/></Relationships>"#
    );
    let styles = r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0000"/></numFmts>
                    <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>"#;
    let parts = [
        ("xl/worksheets/sheet1.xml", &*sheet),
        ("xl/worksheets/_rels/sheet1.xml.rels", &targets),
        ("xl/styles.xml", styles),
    ];
    let told = told(workbook("", &parts));
    assert_eq!(told[0], "/0042 https://example.com/docs#top");
    assert!(told[1].starts_with("3 rejected") && told[1].contains("HYPERLINK"), "{told:?}");
}
