//! The columns for a note, a template, a button, a preview and further codes.

use firn_core::Code;
use firn_core::template::Template;

use super::cell;
use super::cells::Row;
use crate::extra::Extra;
use crate::{Format, Given, More};

impl Row<'_> {
    pub(super) fn more(&self) -> Result<(Option<Box<More>>, Given), String> {
        let (mut more, mut given) = (More::default(), self.layout.given);
        for &(extra, column) in &self.layout.extras {
            let text = || Ok(Some(self.text_at(column).to_owned()).filter(|text| !text.is_empty()));
            let read = match extra {
                Extra::Note => text().map(|text| more.note = text),
                Extra::PreviewTitle => text().map(|text| more.preview.title = text),
                Extra::PreviewDescription => text().map(|text| more.preview.description = text),
                Extra::PreviewImage => self
                    .value_at(column, false, |text| self.destination(text))
                    .map(|url| more.preview.image = url),
                Extra::Confirm => {
                    self.value_at(column, false, cell::flag).map(|flag| more.confirm = flag == Some(true))
                }
                Extra::Template => self
                    .value_at(column, false, |text| Template::parse(text, &self.options.extra_schemes))
                    .map(|template| more.template = template),
                Extra::Aliases => {
                    self.value_at(column, false, codes).map(|codes| more.aliases = codes.unwrap_or_default())
                }
                _ => Ok(()),
            };
            match read {
                // In another table, a column of that name may hold anything.
                Err(_) if self.layout.format != Format::Firn && !self.text_at(column).contains('{') => {
                    given = given.without(extra)
                }
                other => other?,
            }
        }
        Ok(((more != More::default()).then(|| more.into()), given))
    }
}

fn codes(text: &str) -> Result<Vec<Code>, firn_core::code::CodeError> {
    cell::list(text, &['|', ',', ';']).iter().map(|code| code.parse()).collect()
}
