//! Countries, as rules, headers and statistics name them.

/// In order: the codes of ISO 3166, and those that databases of places add for Kosovo, Europe and the Asia-Pacific.
const CODES: &str = "\
    AD AE AF AG AI AL AM AO AP AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV BW \
    BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES ET EU FI \
    FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE IL IM IN IO \
    IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY MA MC MD ME MF MG \
    MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU NZ OM PA PE PF PG PH PK \
    PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC \
    TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE VG VI VN VU WF WS XK YE YT ZA ZM ZW ";

/// The code in capitals, or `None` if it names no country. CDNs send `XX` when they do not know, and `T1` for Tor.
pub fn code(text: &[u8]) -> Option<&'static str> {
    let letters = <[u8; 2]>::try_from(text.trim_ascii()).ok()?.map(|letter| letter.to_ascii_uppercase());
    // What people write for the United Kingdom and for Greece.
    let letters = match &letters {
        b"UK" => *b"GB",
        b"EL" => *b"GR",
        _ => letters,
    };
    let place =
        CODES.as_bytes().as_chunks::<3>().0.binary_search_by_key(&letters, |code| [code[0], code[1]]).ok()?;
    Some(&CODES[place * 3..][..2])
}
