//! What a row says beyond its [`Draft`](crate::Draft), and which fields it speaks of at all.

use firn_core::link::Preview;
use firn_core::template::Template;
use firn_core::{Code, Link};

use crate::Field;
use crate::extra::Extra;

#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct More {
    pub note: Option<String>,
    pub template: Option<Template>,
    pub confirm: bool,
    pub preview: Preview,
    pub aliases: Vec<Code>,
}

impl More {
    pub fn apply_to(&self, link: &mut Link) {
        let Self { note, template, confirm, preview, mut aliases } = self.clone();
        aliases.retain(|alias| *alias != link.code);
        (link.note, link.template, link.confirm, link.preview, link.aliases) =
            (note, template, confirm, preview, aliases);
    }
}

/// The fields that a row has a column for. An empty cell clears its field, and a missing column leaves it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Given(u64);

const EXTRAS: [Extra; 7] = [
    Extra::TrackConversions,
    Extra::Note,
    Extra::Template,
    Extra::Confirm,
    Extra::PreviewTitle,
    Extra::PreviewDescription,
    Extra::PreviewImage,
];

impl Given {
    pub(crate) fn of(fields: impl Iterator<Item = Field>, extras: impl Iterator<Item = Extra>) -> Self {
        Self(fields.map(Self::field).chain(extras.map(Self::extra)).fold(0, |all, bit| all | bit))
    }

    pub(crate) fn without(self, extra: Extra) -> Self {
        Self(self.0 & !Self::extra(extra))
    }

    fn field(field: Field) -> u64 {
        1 << field as u32
    }

    fn extra(extra: Extra) -> u64 {
        EXTRAS.iter().position(|known| *known == extra).map_or(0, |place| 1 << (63 - place))
    }

    /// Copies these fields. A link's codes, password, times of making and counts are never among them.
    pub fn copy(self, from: &Link, to: &mut Link) {
        fn copy<T: Clone>(is_given: bool, from: &T, to: &mut T) {
            if is_given {
                to.clone_from(from);
            }
        }
        let (has, has_extra) =
            (|field| self.0 & Self::field(field) != 0, |extra| self.0 & Self::extra(extra) != 0);
        copy(has(Field::Url), &from.url, &mut to.url);
        copy(has(Field::Title), &from.title, &mut to.title);
        copy(has(Field::Tags), &from.tags, &mut to.tags);
        copy(has(Field::Disabled) || has(Field::Status), &from.disabled, &mut to.disabled);
        copy(has(Field::StartsAt), &from.starts_at, &mut to.starts_at);
        copy(has(Field::ExpiresAt), &from.expires_at, &mut to.expires_at);
        copy(has(Field::MaxClicks), &from.max_clicks, &mut to.max_clicks);
        copy(has(Field::FallbackUrl), &from.fallback_url, &mut to.fallback_url);
        copy(has(Field::RedirectStatus), &from.redirect_status, &mut to.redirect_status);
        copy(has(Field::ForwardQuery), &from.forward_query, &mut to.forward_query);
        copy(has(Field::ForwardPath), &from.forward_path, &mut to.forward_path);
        copy(has(Field::Rules), &from.rules, &mut to.rules);
        copy(has_extra(Extra::TrackConversions), &from.track_conversions, &mut to.track_conversions);
        copy(has_extra(Extra::Note), &from.note, &mut to.note);
        copy(has_extra(Extra::Template), &from.template, &mut to.template);
        copy(has_extra(Extra::Confirm), &from.confirm, &mut to.confirm);
        copy(has_extra(Extra::PreviewTitle), &from.preview.title, &mut to.preview.title);
        copy(has_extra(Extra::PreviewDescription), &from.preview.description, &mut to.preview.description);
        copy(has_extra(Extra::PreviewImage), &from.preview.image, &mut to.preview.image);
    }
}
