//! Who clicks in the demo, each with a weight.

use firn_core::platform::Os;

#[rustfmt::skip]
pub const COUNTRIES: [(&str, u32); 16] = [
    ("US", 280), ("DE", 140), ("GB", 105), ("IN", 80), ("FR", 65), ("CA", 55), ("BR", 48), ("JP", 42),
    ("NL", 36), ("AU", 30), ("CH", 26), ("SE", 22), ("ES", 20), ("AT", 16), ("NO", 12), ("NG", 9),
];

pub const REFERRERS: [(&str, u32); 10] = [
    ("", 300),
    ("https://search.example.com/", 210),
    ("https://social.example.com/feed", 160),
    ("https://mail.example.com/", 110),
    ("https://news.example.com/", 75),
    ("https://video.example.com/watch", 50),
    ("https://forum.example.com/t/1", 36),
    ("https://chat.example.com/", 24),
    ("https://partners.example.com/", 14),
    ("https://wiki.example.com/", 8),
];

/// A `User-Agent`, and its system. One with none is a bot.
#[rustfmt::skip]
pub const AGENTS: [((&str, Option<Os>), u32); 12] = [
    (("Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1", Some(Os::Ios)), 250),
    (("Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36", Some(Os::Android)), 200),
    (("Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36", Some(Os::Android)), 30),
    (("Mozilla/5.0 (iPad; CPU OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1", Some(Os::Ios)), 45),
    (("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36", Some(Os::Windows)), 170),
    (("Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0", Some(Os::Windows)), 55),
    (("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36", Some(Os::MacOs)), 85),
    (("Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Safari/605.1.15", Some(Os::MacOs)), 60),
    (("Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:143.0) Gecko/20100101 Firefox/143.0", Some(Os::Windows)), 30),
    (("Mozilla/5.0 (X11; Linux x86_64; rv:143.0) Gecko/20100101 Firefox/143.0", Some(Os::Linux)), 22),
    (("ExampleBot/1.0 (+https://www.example.com/bot)", None), 45),
    (("curl/8.5.0", None), 15),
];

/// Slips of the finger, and links that somebody expected.
pub const UNKNOWN_CODES: [(&str, u32); 5] =
    [("doc", 9), ("prizing", 5), ("support", 4), ("lanch", 3), ("jobs", 2)];

/// How busy each hour of the day is, in UTC.
pub const HOURS: [u32; 24] =
    [4, 3, 3, 3, 3, 4, 5, 7, 9, 10, 10, 10, 11, 13, 14, 15, 14, 13, 12, 11, 9, 8, 6, 5];
