//! Known cases in which a grammar rejects a valid file.

use std::io::Write;
use std::process::{Command, Stdio};

use surefile_syntax::Language;

/// Whether the text is in another language that shares the extension, such as Flow, zsh or Objective-C.
pub(super) fn is_other_dialect(language: Language, text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(2000)];
    match language {
        Language::JavaScript => head.contains("@flow") || head.contains("@noflow"),
        // Qt's translation files are XML with the extension `.ts`.
        Language::TypeScript => head.starts_with("<?xml") || head.starts_with("<!DOCTYPE"),
        Language::Shell => {
            let shebang = head.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
            ["zsh", "csh", "ksh", "fish"].iter().any(|shell| shebang.contains(shell))
        }
        Language::Cpp => ["\n@interface", "\n@protocol", "\n#import"].iter().any(|word| text.contains(word)),
        Language::Yaml => text.lines().any(is_template),
        _ => false,
    }
}

/// Whether the line may use valid syntax that the grammar does not support.
pub(super) fn has_unsupported_syntax(language: Language, line: &str) -> bool {
    let marks: &[&str] = match language {
        Language::Go => &["new("],
        Language::Tsx | Language::TypeScript => &[": import(", "<import("],
        _ => &[],
    };
    marks.iter().any(|mark| line.contains(mark)) && line.matches('(').count() == line.matches(')').count()
}

/// Whether Bash is installed and rejects the script. The grammar rejects many valid ones, so without Bash, as on Windows,
/// there is no telling. With `-n`, Bash runs nothing.
pub(super) fn bash_rejects(text: &str) -> bool {
    let mut command = Command::new("/bin/bash");
    command.args(["--norc", "-n", "-O", "extglob"]).env_clear().current_dir("/");
    let Ok(mut bash) = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    else {
        return false;
    };
    // Bash stops reading at the first error, so a failed write tells nothing that its status does not.
    _ = bash.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    bash.wait().is_ok_and(|status| !status.success())
}

/// Whether the line has a Helm, Jinja or ERB tag. GitHub's `${{ }}` and a quoted `"{{ }}"` are plain YAML.
fn is_template(line: &str) -> bool {
    ["{{", "{%", "<%"].iter().filter_map(|mark| line.find(mark)).any(|at| {
        let before = &line[..at];
        !before.ends_with('$') && !before.contains(['"', '\'', '#'])
    })
}
