//! A block that is named by its two ends is the one that the caller meant, or is refused.

use surefile_text::{Anchor, EndMiss, Replacement, Tolerance};

/// A made-up program, whose blocks are known because it was built from them.
struct Program {
    random: fastrand::Rng,
    lines: Vec<String>,
    /// The index of each block's first line, and of its last.
    blocks: Vec<(usize, usize)>,
    uses_braces: bool,
    /// Whether it has closing lines in strings and comments, and lines that are indented at random.
    has_traps: bool,
}

impl Program {
    fn new(seed: u64) -> Self {
        let random = fastrand::Rng::with_seed(seed);
        let (lines, blocks) = Default::default();
        let mut program =
            Self { random, lines, blocks, uses_braces: seed.is_multiple_of(2), has_traps: seed % 4 > 1 };
        (0..3).for_each(|_| program.add_block(0));
        program
    }

    fn add(&mut self, depth: usize, line: &str) {
        self.lines.push(format!("{}{line}\n", "  ".repeat(depth)));
    }

    fn add_block(&mut self, depth: usize) {
        let first = self.lines.len();
        match (self.uses_braces, self.random.u8(..4)) {
            (false, _) => self.add(depth, &format!("def <{first}>")),
            (true, 0) => [&format!("fn <{first}>()"), "{"].into_iter().for_each(|line| self.add(depth, line)),
            (true, 1) => {
                self.add(depth, &format!("fn <{first}>("));
                self.add(depth + 1, "a: &'a T,");
                self.add(depth, ") {");
            }
            (true, _) => self.add(depth, &format!("fn <{first}>() {{")),
        }
        for _ in 0..self.random.usize(..5) {
            match self.random.u8(..7) {
                0 | 1 if depth < 3 => self.add_block(depth + 1),
                2 => self.add(depth, if self.uses_braces { "} else {" } else { "else" }),
                3 => self.add(0, ""),
                4 | 5 if self.has_traps => self.add_trap(depth),
                _ => {
                    let statement = format!("step({});", self.random.u8(..30));
                    self.add(depth + 1, &statement);
                }
            }
        }
        let closer = if self.uses_braces { ["}", "}", "}", "};"][self.random.usize(..4)] } else { "end" };
        self.blocks.push((first, self.lines.len()));
        self.add(depth, closer);
    }

    fn add_trap(&mut self, depth: usize) {
        let one_line =
            ["say(\"}\");", "say('{');", "// }", "/* { */", "say(\"\\\"{\");", "# don't }", "x = /[{]/;"];
        let wrappers = [("s = `", "`;"), ("s = \"\"\"", "\"\"\""), ("/*", "*/"), ("cat <<EOF", "EOF")];
        if self.random.bool() {
            let line = one_line[self.random.usize(..one_line.len())];
            return self.add(depth + 1, line);
        }
        // Text that is not code holds a closing line, at any indentation.
        let (start, end) = wrappers[self.random.usize(..wrappers.len())];
        let [inner, last] = [(); 2].map(|()| self.random.usize(..depth + 2));
        self.add(depth + 1, start);
        self.add(inner, if self.uses_braces { "}" } else { "end" });
        self.add(last, end);
    }
}

/// The number of lines from the top through the end of the block.
fn end_of(text: &str, start: &str, until: &str) -> Result<usize, EndMiss> {
    let anchor = Anchor::find(text, start, Some(Tolerance::default()), &[]).unwrap();
    Ok(text[..anchor.end_at(text, until, true)?].lines().count())
}

fn replaced(text: &str, start: &str, until: &str, new: &str) -> String {
    let anchor = Anchor::find(text, start, Some(Tolerance::default()), &[]).unwrap();
    Replacement::apply(&anchor.replace_through(text, anchor.end_at(text, until, true).unwrap(), new), text)
}

#[test]
fn a_closing_line_ends_its_own_block_or_is_refused() {
    let mut found_despite_traps = 0;
    for seed in 0..600 {
        let program = Program::new(seed);
        let text = program.lines.concat();
        for &(first, last) in &program.blocks {
            let (start, closer) = (&program.lines[first], &program.lines[last]);
            for (start, until) in
                [(&**start, &**closer), (start.trim(), closer.trim()), (start, closer.trim())]
            {
                match end_of(&text, start, until) {
                    Ok(end) => {
                        assert_eq!(end, last + 1, "seed {seed}: {start:?} until {until:?} in\n{text}");
                        found_despite_traps += usize::from(program.has_traps);
                    }
                    Err(miss) => assert!(program.has_traps, "seed {seed}: {miss:?} for {start:?} in\n{text}"),
                }
            }
        }
    }
    assert!(found_despite_traps > 3000, "{found_despite_traps}");
}

#[test]
fn any_other_line_ends_a_block_only_if_it_stands_once_below() {
    let (mut found, mut refused) = (0, 0);
    for seed in 0..300 {
        let program = Program::new(seed);
        let text = program.lines.concat();
        for &(first, _) in program.blocks.iter().take(3) {
            for until in (0..30).map(|number| format!("step({number});")) {
                let below = (first + 1..program.lines.len()).filter(|&at| program.lines[at].trim() == until);
                match (&Vec::from_iter(below)[..], end_of(&text, &program.lines[first], &until)) {
                    ([], Err(EndMiss::Missing)) => {}
                    ([only], Ok(end)) if end == only + 1 => found += 1,
                    (all @ [_, _, ..], Err(EndMiss::Ambiguous { count, .. })) if count == all.len() => {
                        refused += 1
                    }
                    (below, result) => panic!("seed {seed}: {until} is at {below:?}, but gave {result:?}"),
                }
            }
        }
    }
    assert!(found > 1000 && refused > 100, "{found} {refused}");
}

#[test]
fn a_closing_line_is_refused_where_nothing_opens_or_it_is_misspelled() {
    let is_ambiguous =
        |text, start, until| matches!(end_of(text, start, until), Err(EndMiss::Ambiguous { .. }));
    assert!(is_ambiguous("a = 1\nif a {\n}\nif b {\n}\n", "a = 1", "}"));
    assert!(is_ambiguous("f {\n  a = 1\n  if a {\n  }\n}\n", "a = 1", "}"));
    assert!(is_ambiguous("struct a {\n};\nf() {\n}\n", "struct a {", "}"));
    assert!(is_ambiguous("if a\nif b\nend\nend\n", "if a", "end"));
    assert_eq!(end_of("// Adds.\n#[test]\nfn a() {\n}\nfn b() {\n}\n", "// Adds.", "}"), Ok(4));
    assert_eq!(end_of("<ul>\n  <ul>\n  </ul>\n</ul>\n<ul id=b>\n</ul>\n", "<ul>\n  <ul>", "</ul>"), Ok(4));
    assert_eq!(end_of("a\nreturn x + 1\n", "a", "return x"), Err(EndMiss::Missing));
}

#[test]
fn the_line_below_stays_a_line_of_its_own() {
    let text = "top\n  begin\n  it’s over \n\nrest";
    for (until, new, result) in [
        ("it's over", "x", "top\n  x\n\nrest"),
        ("it's over\n", "x", "top\n  x\n\nrest"),
        ("it's over", "x\n", "top\n  x\n\nrest"),
        ("it's over", "", "top\n\nrest"),
        ("it's over\n\n", "", "top\nrest"),
        ("rest", "x", "top\n  x"),
    ] {
        assert_eq!(replaced(text, "begin", until, new), result, "{until:?} {new:?}");
    }
}
