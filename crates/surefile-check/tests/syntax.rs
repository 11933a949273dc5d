//! What the syntax check reports about a change, and what it must not report.

#![cfg(feature = "syntax")]

use std::path::Path;

use surefile_check::SyntaxCheck;
use surefile_syntax::SyntaxError;

/// A name, valid text, a part of it, what breaks that part, and the line to be named.
const BREAKS: &[(&str, &str, &str, &str, usize)] = &[
    ("a.rs", "fn f() {\n    let a = g(1);\n}\n", "(1)", "(1", 2),
    ("a.py", "def f():\n    return 1\n", "1", "(1", 2),
    ("a.py", "import a\ndef f():\n    return 1\n", "():", "()", 2),
    ("a.py", "def f():\n    a = 1\n    b = 2\n", "    b", "      b", 3),
    ("a.py", "def f():\n    a = 1\n    b = 2\n", "    b", "  b", 3),
    ("a.py", "def f():\n\ta = 1\n\tb = 2\n", "\tb", "        b", 3),
    ("a.py", "if a:\n    b()\nc()\n", "    b()\n", "", 1),
    ("a.py", "a = 1\nb = f'{a}'\n", "}'", "}", 2),
    ("a.py", "f(a,  # é\nb,\n  c)\nd = 1 + 2\n", "+ 2", "+ * 2", 4),
    ("a.js", "const a = 1;\nlet b = <i>{a}</i>;\n", "{a}", "{a", 2),
    ("a.ts", "let a = 1;\nlet b: number = <number>a;\n", ": number", ":", 2),
    ("a.tsx", "let a = 1;\nlet b: B = <i>{a}</i>;\n", "{a}", "{a +}", 2),
    ("a.go", "package a\n\nfunc f() int {\n\treturn 1 + 2\n}", "+ 2", "+ )", 4),
    ("a.c", "int f(void) {\n    g(MOST);\n    return 1;\n}\n", "MOST);", "MOST)", 3),
    ("a.c", "int a;\nint b = 1;\n", "= 1", "=", 2),
    ("a.h", "#ifndef A\nAPI int f(int a) NONNULL;\n#endif\n", "a)", "a", 2),
    ("a.h", "#ifndef A\nint a;\n#endif\n", "#endif\n", "", 1),
    ("a.cpp", "namespace n {\nauto s = R\"x()\")x\";\nint n = 1'000;\n}\n", "}\n", "", 1),
    ("A.java", "class A {\n  int a = 1;\n}\n", "1;", "1", 2),
    #[cfg(unix)]
    ("a.sh", "echo é\nif a; then b; fi\n", "; fi", "", 2),
    ("a.json", "{\n\"a\": 1e+5\n}\n", "5", "5,", 3),
    ("package.json", "{\n\"a\": 1\n}\n", "1", "1 // why", 2),
    ("tsconfig.json", "{ // why\n\"a\": 1,\n\"b\": 2,\n}\n", "1,", "1", 3),
    ("a.json", "// why\n{\n\"a\": [1]\n}\n", "[1]", "[1", 3),
    ("a.toml", "a = 1\nb = 2\n", "b =", "a =", 2),
    ("a.YML", "a: 1\nb: [2]\n", "]", "", 2),
    ("a.yaml", "a:\n  b: ${{ x }}\n  c: 2\n", "  c", " c", 3),
];

/// Valid files that a grammar rejects, or that are in another language than their name says.
const ODD_BUT_VALID: &[(&str, &str)] = &[
    ("a.py", "def f():\n    return (a.\nb for a in\n# why\n  c)\n"),
    ("a.py", "a = f\"{b[\"(\"]} {\n  c\n}\"\nif a: \\\n  pass\n\x0Cb = '''\n  )'''"),
    ("a.c", "API void NORETURN f(void) {\n    each_item(a, b) { g(); }\n    BEGIN_THREADS\n    h();\n}\n"),
    (
        "a.c",
        "void f(int a) {\n#if A\n    if (a) {\n#else\n    if (!a) {\n#endif\n    }\n}\n#if 0\nit's (\n#endif\n",
    ),
    ("a.h", "#ifdef __cplusplus\nextern \"C\" {\n#endif\n#define OPEN {\n#ifdef __cplusplus\n}\n#endif\n"),
    ("a.h", "#import <A.h>\n@interface A : B\n@end\n"),
    ("a.js", "// @flow\nlet a: number = 1;\n"),
    ("a.sh", "#!/bin/zsh\nfor a (b c) echo ${(U)a}\n"),
    ("a.sh", "f() {\n  [ \"$OP\" \"$L\" ] || continue\n}\n"),
    ("a.c", "#define local static\n\n\n\nlocal void *f(void *a)\n{\n}\n"),
    ("a.go", "package a\n\nvar p = new(123)\n"),
    ("a.py", "class A:\n    @b\n# why\n    def f(self):\n        pass\n"),
    ("a.ts", "declare function f(a: import(\"b\").C<number>): void;\n"),
    ("a.json", ""),
    (".vscode/settings.json", "{ /* \" */ \"a//\": [1,], }"),
    ("a.jsonc", "// nothing yet\n"),
    ("a.yaml", "{{- if .Values.a }}\nb: {{ .c | d }}\n{{- end }}\n"),
    ("a.txt", "(("),
];

fn check(name: &str, old: &str, new: &str) -> Option<SyntaxError> {
    SyntaxCheck::default().check(Path::new(name), &old.into(), &new.into())
}

#[test]
fn a_break_is_found_on_its_line_and_mending_it_is_no_break() {
    for &(name, valid, part, broken, line) in BREAKS {
        let broken = valid.replacen(part, broken, 1);
        assert_eq!(check(name, valid, &broken).map(|error| error.line), Some(line), "{name}: {broken}");
        assert_eq!(check(name, &broken, valid), None, "{name}: {valid}");
        assert_eq!(check(name, &broken, &format!("\n\n{broken}")), None, "{name}: {broken}");
    }
}

#[test]
#[cfg(windows)]
fn without_bash_a_script_gets_no_warning() {
    assert_eq!(check("a.sh", "if a; then b; fi\n", "if a; then b\n"), None);
}

/// Each change is harmless among its neighbours, and breaks something farther away.
#[test]
fn a_break_that_shows_far_from_the_change_is_found() {
    let calls = "\tone()\n\ttwo()\n\tthree()\n";
    let go = format!(
        "package a\n\n/* why\n*/\nfunc f() {{\n{calls}\tswitch a {{\n\tcase 1:\n{calls}\t}}\n}}\n\nvar b = `\nx y z\n`\n"
    );
    let script = format!("const a = {{\n  b() {{\n{calls}  }},\n  c: 1,\n  d: 2,\n}};\n");
    let python = "x = (\n a\n if b\n and c\n and d\n else e\n)\ny = {\n **a,\n **b,\n 'c': 3,\n 'd': 3,\n}\n"
        .to_owned();
    for (name, old, part, new) in [
        ("a.go", &go, "switch a", "if a"),
        ("a.go", &go, "\n*/", "\n"),
        ("a.go", &go, "\tone()\n", "\t_ = `\n"),
        ("a.py", &python, "if b", "or b"),
        ("a.py", &python, "**a", "*a"),
        ("a.js", &script, "b() {", "b: {"),
        ("a.js", &script, "  },\n", "  }}; {{\n"),
    ] {
        assert_eq!(check(name, "", old), None);
        assert!(check(name, old, &old.replacen(part, new, 1)).is_some(), "{part:?} as {new:?}");
    }
}

#[test]
fn a_statement_that_looks_like_two_raises_no_alarm() {
    let statements = "do {\n  a();\n}\nwhile (c)\nd()\n";
    for old in [statements.to_owned(), format!("function f() {{\n{statements}}}\n")] {
        assert_eq!(check("a.js", &old, &old.replace("d()\n", "")), None, "{old}");
    }
}

#[test]
fn a_kept_tree_changes_no_verdict() {
    let mut kept = SyntaxCheck::default();
    for &(name, valid, part, broken, _) in BREAKS {
        let (moved, broken) = (format!("\n{valid}"), valid.replacen(part, broken, 1));
        for pair in [valid, &moved, valid, &broken, &broken, valid, &broken].windows(2) {
            let verdict = kept.check(Path::new(name), &pair[0].into(), &pair[1].into());
            assert_eq!(verdict, check(name, pair[0], pair[1]), "{name}: {pair:?}");
        }
    }
}

#[test]
fn a_second_break_is_found_in_a_file_that_had_one() {
    let python = "def f(:\n    pass\n\n\ndef g():\n    return 1\n\n\ndef h():\n    return 2\n";
    assert_eq!(check("a.py", python, &python.replace("return 2", "return 2 +* 3")).unwrap().line, 10);
    assert_eq!(check("a.py", python, &python.replace("return 2", "return 3")), None);
    assert_eq!(check("a.py", python, &python.replace("f(:", "first(:")), None);
    let rust = "fn f() { let = 1; }\n\n\nfn g() {\n    h(1);\n}\n";
    assert_eq!(check("a.rs", rust, &rust.replace("h(1)", "h(1")).unwrap().line, 5);
}

#[test]
fn in_a_new_file_the_broken_item_is_named() {
    let text = "use a::b;\n\nfn f() {}\n\nfn g() {\n    if a {\n        match b {\n";
    assert_eq!(check("a.rs", "", text).unwrap().line, 5);
}

#[test]
fn odd_files_raise_no_alarm() {
    for (name, text) in ODD_BUT_VALID {
        assert_eq!(check(name, "", text), None, "{name}: {text}");
    }
}

#[test]
fn a_large_file_is_skipped() {
    let lines = |count: usize| "a = 1\n".repeat(count);
    assert!(check("a.py", "", &(lines(1000) + "(")).is_some());
    assert_eq!(check("a.py", "", &(lines(200_000) + "(")), None);
}

/// Each of these ends the process if it reaches its grammar as it is.
#[test]
fn what_a_grammar_cannot_take_is_kept_from_it() {
    let stairs =
        |step: &str| String::from_iter((0..600).map(|depth| format!("{}{step}\n", " ".repeat(depth))));
    assert_eq!(check("a.yaml", "", &stairs("a:")), None);
    assert_eq!(check("a.yaml", "", &format!("a:\r {}b\n", "- ".repeat(600))), None);
    assert_eq!(check("a.yaml", "", &("- ".repeat(600) + "a\n")), None);
    assert_eq!(check("a.py", "", &(stairs("if 'a':") + &" ".repeat(600) + "b\n")), None);
    assert_eq!(check("a.sh", "", "echo {\u{10FFFF}..\u{10FFFF}} {1..\u{FFFFF}}\n"), None);
}

#[test]
fn any_mixture_of_pieces_gets_a_line_of_the_file_or_nothing() {
    let pieces = Vec::from_iter(
        "\n|\n| |    |\t|\r|\\|\"|'|'''|f\"|R\"|`|(|)|[|]|{|}|<|>|<<A|#|#if|#endif|//|/*|*/|:|,|;|- |? |a|1|é|\0|$".split('|'),
    );
    let (mut random, mut kept) = (fastrand::Rng::with_seed(7), SyntaxCheck::default());
    for &(name, valid, ..) in BREAKS {
        let mut old = valid.to_owned();
        for turn in 0..150 {
            let mut new = if turn % 10 == 0 { valid.into() } else { old.clone() };
            for _ in 0..random.usize(1..4) {
                new.insert_str(
                    new.floor_char_boundary(random.usize(..=new.len())),
                    pieces[random.usize(..pieces.len())],
                );
            }
            if let Some(error) = kept.check(Path::new(name), &old.into(), &new.as_str().into()) {
                assert!((1..=new.lines().count()).contains(&error.line), "{name}: {new:?} {error:?}");
            }
            old = new;
        }
    }
}
