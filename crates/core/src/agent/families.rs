//! The families of system, device and browser. Agents imitate each other, so each table goes from the most
//! particular mark to the most copied one. Every `text` is in lower case.

use super::holds_any;
use crate::platform::{Device, Os};

const SYSTEMS: &[(Option<Os>, &[&str])] = &[
    // These name a system that they are not.
    (None, &["windows phone", "kaios", "tizen", "web0s", "playstation", "like android"]),
    (Some(Os::Android), &["android", "silk/", "[fban/fb4a"]),
    (Some(Os::Ios), &["iphone", "ipad", "ipod"]),
    (Some(Os::Windows), &["windows"]),
    (Some(Os::ChromeOs), &["cros "]),
    (Some(Os::MacOs), &["macintosh", "mac os x"]),
    (Some(Os::Linux), &["linux"]),
];

const BROWSERS: &[(&str, &[&str])] = &[
    ("Instagram", &["instagram"]),
    ("Threads", &["barcelona "]),
    ("Messenger", &["messengerforios", "orca-android"]),
    ("Facebook", &["fban/", "fbav/", "fb_iab"]),
    ("TikTok", &["musical_ly", "bytedancewebview", "tiktok", "trill_"]),
    ("Snapchat", &["snapchat"]),
    ("LinkedIn", &["linkedinapp"]),
    ("Pinterest", &["pinterest"]),
    ("X", &["twitter"]),
    ("WeChat", &["micromessenger"]),
    ("LINE", &[" line/"]),
    ("KakaoTalk", &["kakaotalk"]),
    ("Telegram", &["telegram"]),
    ("WhatsApp", &["whatsapp", "wa4a/", "waios/"]),
    ("Naver", &["naver("]),
    ("Google App", &[" gsa/"]),
    ("Edge", &["edg/", "edge/", "edga/", "edgios/"]),
    ("Samsung Internet", &["samsungbrowser"]),
    ("Opera", &["opr/", "opera", "opt/", "opios/", "opx/"]),
    ("Yandex", &["yabrowser"]),
    ("Vivaldi", &["vivaldi"]),
    ("Brave", &["brave"]),
    ("DuckDuckGo", &["duckduckgo", " ddg/"]),
    ("UC Browser", &["ucbrowser", "ucweb"]),
    ("QQ Browser", &["qqbrowser"]),
    ("Huawei Browser", &["huaweibrowser"]),
    ("Mi Browser", &["miuibrowser"]),
    ("Whale", &["whale/"]),
    ("Silk", &["silk/"]),
    ("Firefox", &["firefox/", "fxios/"]),
    ("Internet Explorer", &["msie ", "trident/"]),
    ("WebView", &["; wv)"]),
    ("Chrome", &["chrome/", "crios/", "chromium/"]),
];

/// Every name that [`Agent::browser`](super::Agent::browser) can have.
pub fn browsers() -> impl Iterator<Item = &'static str> {
    BROWSERS.iter().map(|(name, _)| *name).chain(["Safari"])
}

pub(super) fn os(text: &str) -> Option<Os> {
    if is_ipad_posing_as_a_mac(text) {
        return Some(Os::Ios);
    }
    SYSTEMS.iter().find(|(_, marks)| holds_any(text, marks)).and_then(|(os, _)| *os)
}

/// No Mac says `Mobile/`, and only Apple's own browser hides it.
fn is_ipad_posing_as_a_mac(text: &str) -> bool {
    text.contains("(macintosh") && holds_any(text, &[" mobile/", "crios/", "fxios/", "edgios/"])
}

/// Televisions and consoles are none of the three.
pub(super) fn device(text: &str, os: Option<Os>) -> Option<Device> {
    if holds_any(text, &["smart-tv", "smarttv", " tv ", " tv;", "crkey", "playstation", "xbox", "nintendo"]) {
        return None;
    }
    let says_tablet = is_ipad_posing_as_a_mac(text) && !text.contains("iphone")
        || holds_any(text, &["ipad", "tablet;", "kindle", "silk/", "playbook"]);
    let says_mobile = holds_any(text, &["mobi", "phone", "ipod", "opera mini", "[fban/fb4a"]);
    match os {
        Some(Os::Windows | Os::MacOs | Os::ChromeOs) => Some(Device::Desktop),
        _ if says_tablet => Some(Device::Tablet),
        _ if says_mobile => Some(Device::Mobile),
        // Android's browsers leave out "Mobile" on a tablet.
        Some(Os::Android) => Some(Device::Tablet),
        _ => (os.is_some() || text.contains("x11")).then_some(Device::Desktop),
    }
}

pub(super) fn browser(text: &str, os: Option<Os>) -> Option<&'static str> {
    let named = BROWSERS.iter().find(|(_, marks)| holds_any(text, marks)).map(|(name, _)| *name);
    named.or(match os {
        Some(Os::Ios | Os::MacOs) if text.contains("safari") => Some("Safari"),
        Some(Os::Ios) if text.contains("applewebkit") => Some("WebView"),
        _ => None,
    })
}
