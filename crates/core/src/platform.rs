//! The operating systems and devices that rules and statistics name.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
pub enum Os {
    #[serde(alias = "windows")]
    Windows,
    #[serde(rename = "macOS", alias = "macos")]
    MacOs,
    #[serde(rename = "iOS", alias = "ios")]
    Ios,
    #[serde(alias = "android")]
    Android,
    #[serde(alias = "linux")]
    Linux,
    #[serde(rename = "ChromeOS", alias = "chromeos")]
    ChromeOs,
}

impl Os {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Windows => "Windows",
            Self::MacOs => "macOS",
            Self::Ios => "iOS",
            Self::Android => "Android",
            Self::Linux => "Linux",
            Self::ChromeOs => "ChromeOS",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Device {
    Desktop,
    Mobile,
    Tablet,
}

impl Device {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Desktop => "desktop",
            Self::Mobile => "mobile",
            Self::Tablet => "tablet",
        }
    }
}
