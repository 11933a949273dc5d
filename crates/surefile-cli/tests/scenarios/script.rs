//! Reading a file of scenarios.

pub(crate) struct Scenario {
    pub(crate) name: String,
    pub(crate) steps: Vec<Step>,
}

pub(crate) struct Step {
    pub(crate) line: usize,
    pub(crate) source: String,
}

/// An indented line continues the step before it.
pub(crate) fn parse(text: &str) -> Vec<Scenario> {
    let mut scenarios: Vec<Scenario> = Vec::new();
    for (index, line) in
        text.lines().enumerate().filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        if let Some(name) = line.strip_prefix("=== ") {
            scenarios.push(Scenario { name: name.into(), steps: Vec::new() });
            continue;
        }
        let steps = &mut scenarios.last_mut().unwrap().steps;
        match line.starts_with(' ') {
            true => steps.last_mut().unwrap().source += line,
            false => steps.push(Step { line: index + 1, source: line.into() }),
        }
    }
    scenarios
}

pub(crate) fn words(source: &str) -> Vec<Vec<u8>> {
    let mut words: Vec<Vec<u8>> = Vec::new();
    let (mut rest, mut joins) = (source.trim_start(), false);
    while !rest.is_empty() {
        let (mut word, after) = match rest.as_bytes()[0] {
            b'"' => unquote(&rest[1..]),
            b'{' | b'[' => {
                let end = rest.rfind(['}', ']']).unwrap() + 1;
                (rest[..end].into(), &rest[end..])
            }
            _ => (Vec::new(), rest),
        };
        let (bare, after) = after.split_once(' ').unwrap_or((after, ""));
        match bare.strip_prefix('*') {
            Some(count) if !word.is_empty() => word = word.repeat(count.parse().unwrap()),
            _ => word.extend(bare.as_bytes()),
        }
        rest = after.trim_start();
        if bare == "+" {
            joins = true;
        } else if std::mem::take(&mut joins) {
            words.last_mut().unwrap().extend(word);
        } else {
            words.push(word);
        }
    }
    words
}

fn unquote(mut rest: &str) -> (Vec<u8>, &str) {
    let mut bytes = Vec::new();
    loop {
        let (plain, tail) = rest.split_at(rest.find(['"', '\\']).expect("an unclosed string"));
        bytes.extend(plain.as_bytes());
        let Some(escape) = tail.strip_prefix('\\') else { return (bytes, &tail[1..]) };
        rest = &escape[1..];
        match escape.as_bytes()[0] {
            b'n' => bytes.push(b'\n'),
            b'r' => bytes.push(b'\r'),
            b't' => bytes.push(b'\t'),
            b'x' => {
                bytes.push(u8::from_str_radix(&rest[..2], 16).unwrap());
                rest = &rest[2..];
            }
            b'u' => {
                let (digits, after) = rest[1..].split_once('}').unwrap();
                bytes.extend(
                    char::from_u32(u32::from_str_radix(digits, 16).unwrap()).unwrap().to_string().as_bytes(),
                );
                rest = after;
            }
            other => bytes.push(other),
        }
    }
}
