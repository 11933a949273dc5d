//! Fonts for a document that embeds none. The standard ones are built in; CJK ones must come from the system.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use fontdb::{Database, Family, ID, Query};
use hayro::hayro_interpret::FontResolverFn;
use hayro::hayro_interpret::font::{FontData, FontQuery};
use hayro::hayro_interpret::hayro_cmap::CidFamily;

/// Families that Linux, macOS and Windows install, for each language.
const SIMPLIFIED: &str = "Noto Sans CJK SC,Noto Sans SC,Source Han Sans SC,PingFang SC,Heiti SC,Microsoft YaHei,SimSun,WenQuanYi Zen Hei,WenQuanYi Micro Hei";
const TRADITIONAL: &str = "Noto Sans CJK TC,Noto Sans TC,Source Han Sans TC,PingFang TC,Heiti TC,Microsoft JhengHei,MingLiU,AR PL UMing TW";
const JAPANESE: &str = "Noto Sans CJK JP,Noto Sans JP,Source Han Sans,Hiragino Sans,Yu Gothic,MS Gothic,IPAGothic,IPAexGothic,TakaoGothic,VL Gothic";
const KOREAN: &str =
    "Noto Sans CJK KR,Noto Sans KR,Source Han Sans KR,Apple SD Gothic Neo,Malgun Gothic,NanumGothic,UnDotum";
/// These families cover all four languages, though not in each one's own style.
const ANY: &str = "Noto Sans CJK SC,Noto Serif CJK SC,WenQuanYi Zen Hei,WenQuanYi Micro Hei,Arial Unicode MS,Droid Sans Fallback,Unifont";

/// The system's fonts, loaded only when a document needs one.
static SYSTEM: LazyLock<Database> = LazyLock::new(|| {
    let mut fonts = Database::new();
    fonts.load_system_fonts();
    fonts
});

/// `lacks_font` is set if a font with many characters was wanted and none is installed.
pub(super) fn resolver(lacks_font: Arc<AtomicBool>) -> FontResolverFn {
    let loaded = Mutex::new(HashMap::<ID, Option<(FontData, u32)>>::new());
    let load = move |id| {
        let read = || SYSTEM.with_face_data(id, |data, index| (Arc::new(data.to_vec()) as FontData, index));
        loaded.lock().unwrap_or_else(PoisonError::into_inner).entry(id).or_insert_with(read).clone()
    };
    Arc::new(move |query| match query {
        FontQuery::Standard(font) => Some(font.get_font_data()),
        FontQuery::Fallback(font) => {
            let installed = font
                .character_collection
                .as_ref()
                .map(|collection| installed(&collection.family).and_then(&load));
            lacks_font.fetch_or(matches!(installed, Some(None)), Ordering::Relaxed);
            // Even a font that lacks the characters lets the text be extracted.
            Some(installed.flatten().unwrap_or_else(|| font.pick_standard_font().get_font_data()))
        }
    })
}

pub(super) fn is_cjk(character: char) -> bool {
    matches!(character, '\u{2E80}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

fn installed(language: &CidFamily) -> Option<ID> {
    let own = match language {
        CidFamily::AdobeCNS1 => TRADITIONAL,
        CidFamily::AdobeJapan1 => JAPANESE,
        CidFamily::AdobeKorea1 => KOREAN,
        _ => SIMPLIFIED,
    };
    let families: Vec<_> = own.split(',').chain(ANY.split(',')).map(Family::Name).collect();
    SYSTEM.query(&Query { families: &families, ..Query::default() })
}
