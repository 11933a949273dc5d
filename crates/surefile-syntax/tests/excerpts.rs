//! An excerpt is small, and parses exactly when its whole file does.

#![cfg(feature = "grammars")]

use std::ops::Range;
use std::time::{Duration, Instant};

use surefile_syntax::{Detail, Excerpt, Language, Tree};

const GO: &str = "// Sum adds.
func SumN(rows [][]int, by func(int) int) (sum int, err error) {
\tquery := `select {
\t\tfrom (`
\tfor _, row := range rows {
\t\tif len(row) > 0 &&
\t\t\trow[0] > 1 {
\t\t\tsum += by(row[0])
\t\t} else {
\t\t\tsum++
\t\t}
\t}
\tswitch sum {
\tcase 1, 2:
\t\tlog(query,
\t\t\tsum)
\tdefault:
\t\terr = Bad{
\t\t\tCode: 1,
\t\t\tText: \"}\",
\t\t}
\t}
\treturn
}
";
const PYTHON: &str = "@cache
@timed(unit='ms')
def sum_N(
    rows,
    by=None,
):
    \"\"\"Adds (
    them.\"\"\"
    total = 0
    try:
        for row in rows:
            total += row[0] + \\
                row[1]
    except KeyError:
        pass
    finally:
        log(total)
    if total:
        return {
            'a': 1,
            'b': 2
        }
    else:
        return None
";
const RUST: &str = "/// Adds.
#[inline]
fn sum_N<'a, T>(rows: &'a [T]) -> u8
where
    T: Copy,
{
    let text = r#\"{
    \"(\"#;
    let sum = rows
        .iter()
        .map(|row| {
            log('{');
            weigh(row)
        })
        .sum();
    match sum {
        0 => log(text),
        1 => {
            log(1);
        }
        _ => {}
    }
    sum
}
";
const JAVA: &str = "class SumN extends Base {
    private int total = 0;

    @Override
    public int sum(
        int first,
        int second,
        int third
    ) throws Failure {
        /* { */
        try {
            total = first
                + second;
        }
        catch (Failure failure) {
            log(\"}\");
        }
        return total;
    }
}
";
const TYPESCRIPT: &str = "export function sumN<
  Row,
  Sum,
>(rows: Row[]): Sum {
  const pattern = /[{(]/
  const text = `a ${rows.length}
  {`
  const options = {
    first: 1,
    by: (row) => {
      log(row)
    },
    last: 2
  }
  if (pattern.test(text)) {
    log(text)
  }
  else log(options)
  return rows
    .map(weigh)
    .reduce(add)
}
";
const C: &str = "#define TWICE_N(a) \\
    { (a)
static int
sum_N(int first,
      int second)
{
    int total = 0;
#ifdef LOG
    log(\"{\");
#endif
    for (int at = 0; at < first; at++) {
        total += add(
            at,
            first,
            second
        );
    }
    return total;
}
";
const SAMPLES: [(Language, &str); 6] = [
    (Language::C, C),
    (Language::Go, GO),
    (Language::Java, JAVA),
    (Language::Python, PYTHON),
    (Language::Rust, RUST),
    (Language::TypeScript, TYPESCRIPT),
];

fn parses(language: Language, text: &str) -> bool {
    !Tree::parse(language, text, Instant::now() + Duration::from_secs(600)).unwrap().has_error()
}

fn lines_of(text: &str) -> Vec<Range<usize>> {
    let starts =
        text.split_inclusive('\n').scan(0, |at, line| Some(std::mem::replace(at, *at + line.len())..*at));
    starts.collect()
}

/// The new text, and the excerpts of both.
fn replaced(
    language: Language,
    old: &str,
    lines: Range<usize>,
    with: &str,
) -> (String, Option<(String, String)>) {
    let new = [&old[..lines.start], with, &old[lines.end..]].concat();
    let changes = [(lines.clone(), lines.start..lines.start + with.len())];
    let excerpt = Excerpt::around(language, old, &new, &changes, Detail::Statements);
    let texts = excerpt.map(|excerpt| (excerpt.old_text(), excerpt.new_text()));
    (new, texts)
}

#[test]
fn an_excerpt_around_any_line_parses_and_does_not_grow_with_the_file() {
    for (language, sample) in SAMPLES {
        let text = sample.repeat(21);
        assert!(parses(language, &text), "{language:?}");
        for line in lines_of(sample) {
            let at = 10 * sample.len() + line.start;
            let (new, Some((before, after))) = replaced(language, &text, at..at, "\n") else {
                // A blank line cuts a directive short.
                assert!(language == Language::C && text[..at].ends_with("\\\n"), "{language:?} at {line:?}");
                continue;
            };
            assert!(parses(language, &before), "{before}");
            assert_eq!(parses(language, &after), parses(language, &new), "{after}");
            assert_eq!(after.lines().count(), new.lines().count());
            assert!(after.replace('\n', "").len() < 2 * sample.len(), "{after}");
        }
    }
}

#[test]
fn after_a_random_change_the_excerpt_and_the_file_agree() {
    let mut random = fastrand::Rng::with_seed(21);
    // The grammar of Python takes nearly any indentation, by chance. The validator judges that.
    for (language, sample) in SAMPLES.into_iter().filter(|(language, _)| *language != Language::Python) {
        // The grammar of C wrongly rejects a directive inside an expression, which an excerpt leaves out.
        let text = sample.replace("#ifdef LOG\n", "").replace("#endif\n", "").repeat(3);
        let (lines, mut verdicts) = (lines_of(&text), [0, 0]);
        for _ in 0..200 {
            let first = random.usize(..lines.len() - 3);
            let removed = lines[first].start..lines[first + random.usize(..4)].start;
            let with = match random.u8(..3) {
                0 => "",
                1 => &text[lines[random.usize(..lines.len())].clone()],
                _ => ["/*\n", "*/\n", "`\n", "\"\n", "else\n", ",\n", "a +\n"][random.usize(..7)],
            };
            if let (new, Some((_, after))) = replaced(language, &text, removed, with) {
                let is_valid = parses(language, &new);
                assert_eq!(parses(language, &after), is_valid, "{new}\n-----\n{after}");
                verdicts[usize::from(is_valid)] += 1;
            }
        }
        assert!(verdicts[0] > 10 && verdicts[1] > 10, "{language:?}: {verdicts:?}");
    }
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let text = "{\n".repeat(50_000) + &"}\n".repeat(50_000);
    let (new, excerpts) = replaced(Language::JavaScript, &text, 100_000..100_000, "a\n");
    assert_eq!(excerpts.unwrap().1, new);
}
