//! What ends each command's help. The tests run every indented line in a shell.

pub(crate) const TOP: &str = "\
Examples:
  surefile install codex
  surefile read notes.txt
  surefile edit notes.txt --old draft --new final
  surefile undo
  surefile help edit

Exit status: 0 done, 1 refused, 2 bad usage.";

pub(crate) const SERVE: &str = "\
Examples, as an MCP host would start it:
  surefile serve ~/project
  surefile serve ~/project --tools read,glob,grep
  surefile serve --set max_bytes=8000 --set 'deny=FileRead(.env)'";

pub(crate) const INSTALL: &str = "\
Examples:
  surefile install
  surefile install codex --trust
  surefile install claude-code --project --exclusive --dry-run
  surefile install claude-desktop --root ~/project";

pub(crate) const UNINSTALL: &str = "\
Examples:
  surefile uninstall codex
  surefile uninstall claude-code --project";

pub(crate) const DOCTOR: &str = "\
Examples:
  surefile doctor
  surefile doctor --json

Exit status: 0 if all is well, 1 for a fault.";

pub(crate) const READ: &str = "\
Examples:
  surefile read notes.txt
  surefile read notes.txt --offset -20
  surefile read report.pdf --pages 1-3 --text-only
  surefile read report.pdf --pages 2 --picture 1 > page.png";

pub(crate) const EDIT: &str = "\
Examples, each after a read of the file:
  surefile edit notes.txt --old colour --new color --replace-all --dry-run
  surefile edit notes.txt --old 'first draft' --new 'final text'";

pub(crate) const WRITE: &str = "\
Examples:
  echo 'port = 80' | surefile write config/new.toml
  surefile write for-windows.txt --line-ending crlf --encoding utf-16le < notes.txt";

pub(crate) const GREP: &str = "\
Examples, which may use ripgrep's -i, -A, -B and -C:
  surefile grep draft
  surefile grep -i -C 2 'todo|fixme' --glob '*.txt'
  surefile grep draft notes.txt --output-mode count";

pub(crate) const GLOB: &str = "\
Examples:
  surefile glob '**/*.txt'
  surefile glob '*' . --include-ignored";

pub(crate) const APPLY_PATCH: &str = "\
Example:
  surefile apply-patch < change.patch";

pub(crate) const CALL: &str = r#"Examples:
  surefile call read '{"file_path": "notes.txt", "limit": 20}'
  echo '{"source": "notes.txt", "destination": "old/notes.txt"}' | surefile call move --json"#;

pub(crate) const HISTORY: &str = "\
Examples:
  surefile history
  surefile history notes.txt --limit 5";

pub(crate) const SHOW: &str = "\
Examples:
  surefile show 1
  surefile show 1 --before notes.txt > earlier.txt";

pub(crate) const DIFF: &str = "\
Examples:
  surefile diff --stat
  surefile diff 1 > changes.patch";

pub(crate) const UNDO: &str = "\
Examples, with an ID from `surefile history` or a file; with neither, the latest change goes:
  surefile undo 2
  surefile undo notes.txt";

pub(crate) const REWIND: &str = "\
Example, with an ID from `surefile history`:
  surefile rewind 1";

pub(crate) const WATCH: &str = r#"Example:
  echo '{"unsaved": ["notes.txt"], "ack": 1}' | surefile watch"#;

pub(crate) const CONFIG: &str = "\
Examples:
  surefile config
  surefile config --set stale=merge --json";

pub(crate) const COMPLETIONS: &str = "\
Examples:
  echo 'eval \"$(surefile completions bash)\"' >> ~/.bashrc
  echo 'eval \"$(surefile completions zsh)\"' >> ~/.zshrc  # after compinit
  echo 'surefile completions fish | source' >> ~/.config/fish/config.fish";

pub(crate) const MAN: &str = "\
Example, after which `man surefile` finds it:
  mkdir -p ~/.local/share/man/man1 && surefile man > ~/.local/share/man/man1/surefile.1";
