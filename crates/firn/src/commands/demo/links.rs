//! The demo's links. They go straight into the store, since the API cannot make a link in the past.

use anyhow::{Result, ensure};
use firn_core::conversion::TokenKey;
use firn_core::domain::DomainRecord;
use firn_core::link::Origin;
use firn_core::snowflake::Layout;
use firn_core::template::Template;
use firn_core::{Destination, Domain, Id, Link, LinkKey, UnixMillis};
use firn_runtime::{Context, password};
use firn_store::links::Claim;
use serde_json::json;

use super::traffic::{DAY_MS, DAYS};

const SECOND_DOMAIN: &str = "go.example.com";

/// Code (empty for a generated one), title, destination, tags, age in days, and clicks on a usual day.
type Sketch = (&'static str, &'static str, &'static str, &'static [&'static str], i64, f64);

#[rustfmt::skip]
const LINKS: [Sketch; 18] = [
    ("docs", "Documentation", "docs.example.com/start", &["product"], DAYS, 120.0),
    ("app-download", "Get the app", "www.example.com/download", &["product"], DAYS, 85.0),
    ("pricing", "Plans and pricing", "www.example.com/pricing?utm_source=social&utm_medium=bio", &["product", "social"], DAYS, 60.0),
    ("careers", "Open roles", "jobs.example.com/", &["hiring"], DAYS, 22.0),
    ("menu", "Table card", "cafe.example.com/menu", &["print"], DAYS, 40.0),
    ("flash-sale", "Two-week sale", "shop.example.com/sale?utm_source=newsletter&utm_medium=email&utm_campaign=flash-sale", &["campaign"], 52, 55.0),
    ("podcast", "Podcast, episode 42", "listen.example.com/episodes/42", &["social"], 47, 26.0),
    ("", "Trail guide", "blog.example.com/ten-trails-above-the-snow-line", &["blog"], 40, 30.0),
    ("poster", "Station poster", "shop.example.com/?utm_source=poster&utm_medium=print&utm_campaign=new-season", &["campaign", "print"], 33, 34.0),
    ("survey", "Customer survey", "forms.example.com/survey", &[], 29, 12.0),
    ("new-season", "New season collection", "shop.example.com/new?utm_source=newsletter&utm_medium=email&utm_campaign=new-season", &["campaign"], 24, 95.0),
    ("press-kit", "Press kit", "files.example.com/press-kit.zip", &["press"], 19, 4.0),
    ("webinar", "Webinar sign-up", "events.example.com/webinar?utm_source=partner&utm_medium=referral&utm_campaign=webinar", &["campaign", "events"], 15, 42.0),
    ("launch", "Version 2 is here", "blog.example.com/version-2?utm_source=social&utm_medium=post&utm_campaign=launch", &["blog", "launch"], 10, 130.0),
    ("", "Packing list", "blog.example.com/what-to-pack", &["blog"], 6, 28.0),
    ("changelog", "What is new", "docs.example.com/changelog", &["product", "launch"], 4, 24.0),
    ("meetup", "Next meetup", "events.example.com/meetup", &["events"], 2, 0.0),
    ("gift-guide", "Gift guide", "shop.example.com/gifts?utm_source=newsletter&utm_medium=email&utm_campaign=gifts", &["campaign"], 1, 45.0),
];

/// Each link, with its clicks on a usual day.
pub async fn create(context: &Context) -> Result<Vec<(Link, f64)>> {
    let now = UnixMillis::now();
    let second = Domain::Named(SECOND_DOMAIN.parse()?);
    let root_url = Some(Destination::parse("https://www.example.com/", &[])?);
    let record =
        DomainRecord { domain: second.clone(), created_at: now, root_url, ..DomainRecord::default() };
    context.store.registry.set(&record).await?;
    context.directory.publish_change().await;

    let mut links = Vec::new();
    for (n, (code, title, url, tags, age, clicks)) in (0..).zip(LINKS) {
        let created_at = UnixMillis(now.0 - age * DAY_MS + n * 60_000);
        // The ID that this moment would have had. The server mints only later ones.
        let id = Id::from_bits(Layout::DEFAULT.elapsed(created_at)? << 22);
        let (code, origin) =
            if code.is_empty() { (id.base62(), Origin::Generated) } else { (code.into(), Origin::Chosen) };
        let domain = if tags.contains(&"print") { second.clone() } else { Domain::Default };
        let key = LinkKey { domain, code: code.parse()? };
        let mut link = Link::new(id, key, origin, Destination::parse(url, &[])?, created_at);
        link.title = Some(title.into());
        link.tags = tags.iter().map(ToString::to_string).collect();
        link.created_by = Some("demo".into());
        give_options(&mut link, now).await?;
        ensure!(context.store.links.insert(&link).await? == Claim::Won, "the demo has the code {code} twice");
        links.push((link, clicks));
    }
    Ok(links)
}

async fn give_options(link: &mut Link, now: UnixMillis) -> Result<()> {
    link.track_conversions = ["pricing", "new-season", "webinar"].contains(&link.code.as_str());
    link.token_key = link.track_conversions.then(|| TokenKey(rand::random()));
    match link.code.as_str() {
        "app-download" => {
            link.rules = serde_json::from_value(json!([
                { "name": "ios", "url": "https://apps.example.com/ios", "when": { "os": ["iOS"] } },
                { "name": "android", "url": "https://apps.example.com/android", "when": { "os": ["Android"] } },
            ]))?;
        }
        "pricing" => {
            let rule = json!([{ "name": "new-page", "url": "https://www.example.com/plans", "percent": 50 }]);
            link.rules = serde_json::from_value(rule)?;
        }
        "docs" => link.template = Some(Template::parse("https://docs.example.com/search?q={path}", &[])?),
        "poster" => link.note = Some("Hangs in twelve stations until the end of the season.".into()),
        "launch" => {
            link.preview.title = Some("Version 2 is here".into());
            link.preview.description = Some("Offline maps, shared trips and a new look.".into());
        }
        "flash-sale" => link.expires_at = Some(UnixMillis(link.created_at.0 + 14 * DAY_MS)),
        "webinar" => link.expires_at = Some(UnixMillis(now.0 + 9 * DAY_MS)),
        "meetup" => link.starts_at = Some(UnixMillis(now.0 + 5 * DAY_MS)),
        "press-kit" => link.password_hash = Some(password::hash("demo".into()).await?),
        _ => {}
    }
    Ok(())
}
