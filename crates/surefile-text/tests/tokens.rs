//! The token estimate, held against the o200k and cl100k tokenizers.

use surefile_text::estimate_tokens;

fn drawn(alphabet: impl IntoIterator<Item = char>, len: usize) -> String {
    let (alphabet, mut random) = (Vec::from_iter(alphabet), fastrand::Rng::with_seed(7));
    (0..len).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

#[test]
fn the_estimate_is_never_low_and_not_absurdly_high() {
    let code = include_str!("../src/detect.rs");
    let letters = || ('a'..='z').chain('A'..='Z');
    let samples = [
        ("code", code.to_owned(), 2.0),
        ("prose", include_str!("../src/lib.rs").replace("//! ", ""), 2.0),
        ("minified", code.split_whitespace().collect(), 2.4),
        ("base64", drawn(letters().chain('0'..='9').chain(['+', '/']), 3000), 1.6),
        ("hex", drawn(('0'..='9').chain('a'..='f'), 3000), 1.6),
        ("digits", drawn('0'..='9', 3000), 1.6),
        ("table", drawn("0123456789,. \n".chars(), 3000), 1.6),
        ("letters", drawn('a'..='z', 3000), 1.6),
        ("words", drawn(('a'..='z').chain([' '; 5]), 3000), 1.6),
        ("genes", drawn("acgt".chars(), 3000), 1.6),
        ("symbols", drawn(' '..='~', 3000), 1.6),
        ("brackets", drawn("[](){}!+".chars(), 3000), 1.7),
        ("rare Chinese", drawn('\u{4E00}'..='\u{9FA5}', 1000), 1.5),
        ("Chinese", "请在启动服务器之前，检查配置文件里的每一项设置。\n".repeat(20), 3.6),
        ("Korean", drawn('\u{AC00}'..='\u{D7A3}', 1000), 1.5),
        ("Japanese", "起動する前に、設定ファイルの項目を確認してください。\n".repeat(20), 3.0),
        ("Russian", drawn('а'..='я', 1000), 2.0),
        ("emoji", drawn('\u{1F300}'..='\u{1F5FF}', 500), 1.6),
    ];
    let tokenizers = [tiktoken_rs::o200k_base().unwrap(), tiktoken_rs::cl100k_base().unwrap()];
    let mut faults = Vec::new();
    for (name, text, most) in samples {
        let real = tokenizers.iter().map(|tokenizer| tokenizer.encode_ordinary(&text).len()).max().unwrap();
        let ratio = estimate_tokens(&text) as f64 / real as f64;
        println!("{name}: {ratio:.2}");
        if !(1.0..=most).contains(&ratio) {
            faults.push((name, ratio));
        }
    }
    assert_eq!(faults, []);
}
