//! User agents.

use firn_core::agent::classify;

const BLINK: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";
const WEBKIT: &str = "AppleWebKit/605.1.15 (KHTML, like Gecko)";

#[test]
fn people_get_their_browser_system_and_device() {
    let windows = format!("Mozilla/5.0 (Windows NT 10.0; Win64; x64) {BLINK} Chrome/140.0.0.0 Safari/537.36");
    let iphone = format!("Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) {WEBKIT}");
    let android =
        |model: &str, rest: &str| format!("Mozilla/5.0 (Linux; Android 14; {model}) {BLINK} {rest}");
    let cases = [
        (windows.clone(), "Chrome Windows desktop"),
        (format!("{windows} Edg/140.0.0.0"), "Edge Windows desktop"),
        (format!("{windows} OPR/120.0.0.0"), "Opera Windows desktop"),
        (format!("{iphone} Version/18.1 Mobile/15E148 Safari/604.1"), "Safari iOS mobile"),
        (format!("{iphone} CriOS/140.0 Mobile/15E148 Safari/604.1"), "Chrome iOS mobile"),
        (format!("{iphone} Mobile/15E148 Instagram 350.0.0 (iPhone15,2; iOS 18_1)"), "Instagram iOS mobile"),
        (format!("{iphone} Mobile/15E148 [FBAN/FBIOS;FBAV/480.0]"), "Facebook iOS mobile"),
        (format!("{iphone} Mobile/15E148"), "WebView iOS mobile"),
        (
            format!("Mozilla/5.0 (iPad; CPU OS 17_0 like Mac OS X) {WEBKIT} Mobile/15E148 Safari/604.1"),
            "Safari iOS tablet",
        ),
        (
            format!("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} Version/18.1 Safari/605.1.15"),
            "Safari macOS desktop",
        ),
        (
            format!("Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) {BLINK} Chrome/140.0.0.0 Safari/537.36"),
            "Chrome ChromeOS desktop",
        ),
        (
            "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0".into(),
            "Firefox Linux desktop",
        ),
        (
            android("SM-S918B", "SamsungBrowser/27.0 Chrome/125.0 Mobile Safari/537.36"),
            "Samsung Internet Android mobile",
        ),
        (android("SM-X710", "Chrome/140.0.0.0 Safari/537.36"), "Chrome Android tablet"),
        (android("CUBOT KingKong", "Chrome/140.0.0.0 Mobile Safari/537.36"), "Chrome Android mobile"),
        (
            android("Pixel 8; wv", "Chrome/140.0 Mobile Safari/537.36 musical_ly_2023"),
            "TikTok Android mobile",
        ),
    ];
    for (text, expected) in cases {
        let agent = classify(&text);
        let families =
            [agent.browser, agent.os.map(|os| os.as_str()), agent.device.map(|device| device.as_str())];
        assert_eq!(
            (agent.bot, families.map(Option::unwrap_or_default).join(" ").as_str()),
            (false, expected),
            "{text}"
        );
    }
}

#[test]
fn crawlers_previews_scripts_and_junk_are_bots() {
    let chrome = format!("Mozilla/5.0 (X11; Linux x86_64) {BLINK} Chrome/140.0.0.0 Safari/537.36");
    for text in [
        "",
        "curl/8.5.0",
        "python-requests/2.32",
        "WhatsApp/2.23.20.0",
        "facebookexternalhit/1.1",
        "http.rb/5.1.1 (Mastodon/4.2.0; +https://social.example.com/)",
        "Mozilla/5.0",
        "Mozilla/5.0 (compatible; NeverSeenBefore/1.0)",
        &format!("{chrome} (compatible; Googlebot/2.1)"),
        &format!("{chrome} (+https://example.com/about)"),
        &chrome.replace("Chrome/", "HeadlessChrome/"),
        &"é".repeat(100_000),
    ] {
        assert!(classify(text).bot, "{text}");
    }
}

#[test]
fn a_bot_word_inside_a_model_a_build_or_an_app_is_no_bot() {
    let android = |model: &str| {
        format!(
            "Mozilla/5.0 (Linux; Android 11; {model}; wv) {BLINK} Version/4.0 Chrome/120.0 Mobile Safari/537.36"
        )
    };
    for text in [
        &*android("moto g(50) 5G Build/RRSS31.Q2-54-59-4"),
        &android("Checkmate X1 Build/RP1A"),
        &android("Abbott R2 Build/BOT1"),
        "[FBAN/FB4A;FBAV/560.0.0.40.70;FBBV/1;FBDM/{density=2.0,width=720,height=1600};FBLC/en_US;]",
        "Mozilla/5.0 (PlayStation 4 3.11) AppleWebKit/537.73 (KHTML, like Gecko)",
        "Nokia6300/2.0 (05.00) Profile/MIDP-2.0 Configuration/CLDC-1.1",
        "Mozilla/5.0 (compatible; Konqueror/4.5; FreeBSD) KHTML/4.5.4 (like Gecko)",
        "Lynx/2.8.9rel.1 libwww-FM/2.14 SSL-MM/1.4.1",
    ] {
        assert!(!classify(text).bot, "{text}");
    }
    assert!(classify(&format!("{} thirdLandingPageFeInfra", android("Pixel 8"))).bot);
}

#[test]
fn an_ipad_that_calls_itself_a_mac_is_an_ipad() {
    let agent = classify(&format!("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {WEBKIT} Mobile/15E148"));
    assert_eq!((agent.os.unwrap().as_str(), agent.device.unwrap().as_str()), ("iOS", "tablet"));
}
