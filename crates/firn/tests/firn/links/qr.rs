use std::io::Cursor;

use firn_testbed::{Backend, TestApp};
use reqwest::Method;
use serde_json::json;

/// What a scanner reads in a square of `width` pixels.
pub fn scan(width: usize, is_dark: impl Fn(usize, usize) -> bool) -> String {
    let mut image = rqrr::PreparedImage::prepare_from_bitmap(width, width, is_dark);
    image.detect_grids()[0].decode().unwrap().1
}

fn scan_png(file: &[u8]) -> (usize, String) {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    (width, scan(width, |x, y| pixels[y * width + x] == 0))
}

/// The last path of the image is its dark squares, each written as `M{x} {y}h{side}…`.
fn scan_svg(svg: &str) -> String {
    let after = |marker| svg.rsplit_once(marker).unwrap().1.split('"').next().unwrap();
    let width: usize = after(" width=\"").parse().unwrap();
    let mut dark = vec![false; width * width];
    for square in after(" d=\"").split('M').skip(1) {
        let numbers: Vec<usize> =
            square.split(|c: char| !c.is_ascii_digit()).take(3).map(|n| n.parse().unwrap()).collect();
        for y in numbers[1]..numbers[1] + numbers[2] {
            dark[y * width + numbers[0]..][..numbers[2]].fill(true);
        }
    }
    scan(width, |x, y| dark[y * width + x])
}

/// Each character is two modules, one above the other.
fn scan_terminal(drawing: &str) -> String {
    let lines: Vec<Vec<char>> = drawing.lines().map(|line| line.chars().collect()).collect();
    scan(lines[0].len() * 4, |x, y| ["█▀", "█▄"][y / 4 % 2].contains(lines[y / 8][x / 4]))
}

#[tokio::test]
async fn every_kind_of_qr_code_scans_as_the_short_url_marked_as_a_scan() {
    let app = TestApp::start(Backend::Sqlite).await;
    app.shorten(json!({ "url": "https://example.com/menu", "code": "메뉴" })).await;
    let expected = format!("{}/%EB%A9%94%EB%89%B4?qr=1", app.base);

    let svg = app.get("/links/메뉴/qr?size=200").await.expect(200);
    assert_eq!((svg.header("content-type"), scan_svg(&svg.text)), ("image/svg+xml", expected.clone()));
    let png = app
        .request(Method::GET, "/links/메뉴/qr?format=png&size=300")
        .send()
        .await
        .unwrap()
        .bytes()
        .await
        .unwrap();
    let (width, scanned) = scan_png(&png);
    assert!((300..350).contains(&width));
    assert_eq!(scanned, expected);
    assert_eq!(scan_terminal(&app.run(&["links", "qr", "메뉴"])), expected);
    let file = app.store.folder().join("menu.PNG");
    app.run(&["links", "qr", "메뉴", "--size", "300", "-o", file.to_str().unwrap()]);
    assert_eq!(std::fs::read(file).unwrap(), png);

    assert_eq!(app.visit("메뉴?qr=1").await.location(), "https://example.com/menu");
    app.get("/links/메뉴/qr?size=100000").await.expect_problem(422, "4096");
}
