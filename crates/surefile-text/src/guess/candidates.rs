//! The encodings that a guess chooses among, and the languages that are written in each.

/// An encoding that a file may be in.
pub(super) struct Candidate {
    pub(super) label: &'static str,
    pub(super) languages: &'static [Language],
    /// How rare it is, in bits, among the encodings of its family.
    rarity: f32,
    family: Family,
}

#[derive(Clone, Copy)]
enum Family {
    /// Used by Windows programs, Unix or the Mac.
    General,
    /// Used by DOS and the Windows console.
    Dos,
    /// Used by both.
    Both,
}

/// The non-ASCII letters of a language, in lower case and roughly from the most frequent down.
#[derive(Clone, Copy)]
pub(super) enum Language {
    /// All of its letters.
    Alphabet(&'static str),
    /// The most frequent of its thousands of characters.
    Characters(&'static str),
}

impl Candidate {
    /// Its cost before any text is examined.
    pub(super) fn prior(&self, is_dos_file: bool) -> f32 {
        self.rarity
            + match (self.family, is_dos_file) {
                (Family::General, true) => 2.0,
                (Family::Dos, false) => 8.0,
                _ => 0.0,
            }
    }
}

const fn candidate(
    label: &'static str,
    family: Family,
    rarity: f32,
    languages: &'static [Language],
) -> Candidate {
    Candidate { label, languages, rarity, family }
}

use Family::{Both, Dos, General};
use Language::{Alphabet, Characters};

/// If two candidates cost the same, the earlier one is chosen.
pub(super) static CANDIDATES: [Candidate; 33] = [
    candidate("windows-1252", General, 0.0, WESTERN),
    candidate("iso-8859-15", General, 5.0, WESTERN),
    candidate("macintosh", General, 8.0, WESTERN),
    candidate("windows-1250", General, 2.0, CENTRAL),
    candidate("iso-8859-2", General, 4.0, CENTRAL),
    candidate("windows-1254", General, 3.0, &[TURKISH]),
    candidate("windows-1257", General, 5.0, BALTIC),
    candidate("iso-8859-13", General, 8.0, BALTIC),
    candidate("iso-8859-4", General, 9.0, BALTIC),
    candidate("windows-1258", General, 7.0, &[VIETNAMESE]),
    candidate("windows-1251", General, 1.0, CYRILLIC),
    candidate("koi8-u", General, 4.0, CYRILLIC),
    candidate("iso-8859-5", General, 7.0, CYRILLIC),
    candidate("windows-1253", General, 4.0, &[GREEK]),
    candidate("iso-8859-7", General, 5.0, &[GREEK]),
    candidate("windows-1255", General, 4.0, &[HEBREW]),
    candidate("windows-1256", General, 4.0, &[ARABIC, PERSIAN]),
    candidate("iso-8859-6", General, 8.0, &[ARABIC]),
    candidate("windows-874", Both, 4.0, &[THAI]),
    candidate("gbk", Both, 1.0, &[SIMPLIFIED_CHINESE, TRADITIONAL_CHINESE]),
    candidate("big5", Both, 3.0, &[TRADITIONAL_CHINESE]),
    candidate("shift_jis", Both, 1.0, &[JAPANESE]),
    candidate("euc-jp", General, 4.0, &[JAPANESE]),
    candidate("euc-kr", Both, 2.0, &[KOREAN]),
    candidate("cp437", Dos, 0.0, WESTERN),
    candidate("cp850", Dos, 0.5, WESTERN),
    candidate("cp852", Dos, 2.0, CENTRAL),
    candidate("cp857", Dos, 3.0, &[TURKISH]),
    candidate("cp775", Dos, 5.0, BALTIC),
    candidate("cp866", Dos, 0.5, CYRILLIC),
    candidate("cp855", Dos, 7.0, CYRILLIC),
    candidate("cp737", Dos, 4.0, &[GREEK]),
    candidate("cp862", Dos, 5.0, &[HEBREW]),
];

/// Legacy text is seldom valid UTF-8 by chance, so UTF-8 has a head start.
pub(super) static UTF8: Candidate = candidate(
    "utf-8",
    Both,
    -12.0,
    &[
        NAMES, POLISH, CZECH, HUNGARIAN, ROMANIAN, TURKISH, LITHUANIAN, LATVIAN, RUSSIAN, GREEK, HEBREW,
        ARABIC,
    ],
);

const WESTERN: &[Language] = &[
    NAMES,
    Alphabet("üäöß"),
    Alphabet("éèàêçôîùâûëïœ"),
    Alphabet("óáíéúñü"),
    Alphabet("ãçáéíóõêúàâô"),
    Alphabet("èàòùéì"),
    Alphabet("óéàíèçúòïü"),
    Alphabet("äöåé"),
    Alphabet("åøæé"),
    Alphabet("äõüöšž"),
    Alphabet("ðáíóþæöúéý"),
];
const CENTRAL: &[Language] =
    &[POLISH, CZECH, HUNGARIAN, ROMANIAN, Alphabet("áíýčúžéšťľóňôäďĺŕ"), Alphabet("čšžćđ")];
const BALTIC: &[Language] = &[LITHUANIAN, LATVIAN, Alphabet("äõüöšž")];
const CYRILLIC: &[Language] = &[
    RUSSIAN,
    Alphabet("оаниівретксдлмупзяьбгчйхжцюшєїфщґ"),
    Alphabet("аеиотнрсвлкдпзмъяугбчцжйфщшхюь"),
    Alphabet("аиоенрсткувдјпмлзгбшчцћхжњљђфџ"),
];

/// English, with names and words from other languages.
const NAMES: Language = Alphabet("éüöäáóíèñçøåßãúàêôëâïæî");
const POLISH: Language = Alphabet("łęążóśćńź");
const CZECH: Language = Alphabet("íáéěřýžčšůúňťóď");
const HUNGARIAN: Language = Alphabet("áéóöíőüúű");
const ROMANIAN: Language = Alphabet("ăţşîâțș");
const TURKISH: Language = Alphabet("ıüşçğöİâî");
const LITHUANIAN: Language = Alphabet("šėųąžįčūę");
const LATVIAN: Language = Alphabet("āēīšūņļžķģč");
/// Windows-1258 stores most tones as combining marks.
const VIETNAMESE: Language = Alphabet("\u{323}\u{301}\u{309}êôâưđ\u{300}àáơ\u{303}ăíóúùé");
const RUSSIAN: Language = Alphabet("оеаинтсрвлкмдпуяыьзгбчйхжшюцщфэёъ");
const GREEK: Language = Alphabet("ατοενισρηπκμυλςίόάέδγήωχθύφώβξζψϊΐϋΰ");
const HEBREW: Language = Alphabet("יוהלתמארבשנעםדקחפכסןצגטזךףץ");
const ARABIC: Language = Alphabet("اليمونرتبةدعفهسكقأحجصطإخشىضزذثئغءظؤآ");
const PERSIAN: Language = Alphabet("ايردنهومتبسشکلزفگخقعپجحآصچطكضظغذثژ");
const THAI: Language = Alphabet("านร่อกเงม้ัยลวดีทิตสะบปคไแหพขจใชุื็ูำ์โผถึซษณธศญภฟฉฐฝฤฎฏๆฮ๊๋ฑฒฆฬฌ");
const SIMPLIFIED_CHINESE: Language = Characters(
    "的一是不了在有人这中大为上个我以要他时来用们生到作地于出就分对成会可主发年动同工也能下过子说产种面而方后多定行学法所\
     得经之进着等部度家电力里如化自理起小现实加量都体制机当使点从业本去把性好应开它合还因由其些然前外天日那事平形相全表间\
     样与关各重新线内数正心你明看原又么利比或但第向道命此变条只没结解问意建月公无系情者最立代想已通并提直题程果象员位入常\
     文总次式设及管特件长求头基资路级少图接知将组见计别手期根运指区处给色取完保改类需务型示置输错误据参名称字符值项选配服\
     器户请检查启返回获失败信息录目标始初号码页显除删创添序函调试存读写更列状态连网络打单空否未找效释注功模块密登编",
);
const TRADITIONAL_CHINESE: Language = Characters(
    "的一是不了在有人這中大為上個我以要他時來用們生到作地於出就分對成會可主發年動同工也能下過子說產種面而方後多定行學法所\
     得經之進著等部度家電力裡如化自理起小現實加量都體制機當使點從業本去把性好應開它合還因由其些然前外天日那事平形相全表間\
     樣與關各重新線內數正心你明看原又麼利比或但第向道命此變條只沒結解問意建月公無系情者最立代想已通並提直題程果象員位入常\
     文總次式設及管特件長求頭基資路級少圖接知將組見計別手期根運指區處給色取完保改類需務型示置輸錯誤據參名稱字元值項選檔案\
     服器戶請檢查啟傳回料失敗訊息錄目標始初號碼頁顯除刪新增序函試存讀寫更列狀態連網打單空否未找效執註功模密登編",
);
const JAPANESE: Language = Characters(
    "のにはをたがでてとしれさいるすまなかっりあもらこくんせきうだけつめよえおわみそどへば\
     ーンルスイトラッリクフドタシプロデレァアジコテメグブィバムョセエオパマカキサ\
     日本人一大年中出時行見分後前生間上下今新場合自者方定用名数値設入力表示作成削除変更取得処理実必要使指無効有失敗可能情報\
     文字列項目確認起動開始終了保存読込書選択追加検索接続番号内容対象関型最初期化不正場所以外同全部現在状態結果",
);
const KOREAN: Language = Characters(
    "이다는의에을를하가지고서한로기니사은도리수시자대정인어일스있으나들해아습적그보제부상전용여없만게라과구주소합되성문것장\
     우요거면터트파할위입경치동세비화신마드내모원개선중공행계무실관유미연음와러된했오설력작않값션버명데디업확바식프때또및\
     함크름간목록결생변택출류재저야십본조체호표려포키종렬필처번진등검색삭추패읽찾환형능",
);
