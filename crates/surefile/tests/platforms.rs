//! What only Windows and macOS do. Their disks are expected to ignore letter case, as they do by default.

#![cfg(any(windows, target_os = "macos"))]
#![allow(clippy::disallowed_methods, reason = "tests act as another program")]

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};
use surefile::{FileTools, Mode, Settings, Workspace};

struct Project {
    root: PathBuf,
    tools: FileTools,
    _dir: tempfile::TempDir,
}

impl Project {
    /// With `Src/Main.txt`, which has been read.
    fn denying(rules: impl Fn(&str) -> String) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(dir.path()).unwrap().join("My Project");
        fs::create_dir_all(root.join("Src")).unwrap();
        fs::write(root.join("Src/Main.txt"), "old\n").unwrap();
        let rules = rules(&root.to_str().unwrap().replace('\\', "/"));
        let settings = Settings::new().with_mode(Mode::Allow).set("deny", &rules).unwrap();
        let builder = Workspace::builder([&root]).settings(settings).state_dir(dir.path().join("state"));
        let project = Self { tools: builder.build().unwrap().tools(), root, _dir: dir };
        project.succeeds("read", json!({"file_path": "Src/Main.txt"}));
        project
    }

    fn new() -> Self {
        Self::denying(|_| "[]".into())
    }

    fn main(&self) -> PathBuf {
        self.root.join("Src").join("Main.txt")
    }

    #[track_caller]
    fn succeeds(&self, tool: &str, arguments: Value) -> String {
        let reply = self.tools.call(tool, arguments);
        assert!(!reply.is_error(), "{}", reply.text());
        reply.text().into()
    }

    #[track_caller]
    fn refuses(&self, tool: &str, arguments: Value, code: &str) -> String {
        let reply = self.tools.call(tool, arguments.clone());
        assert!(reply.text().starts_with(&format!("error[{code}]")), "{arguments}: {}", reply.text());
        reply.text().into()
    }

    #[track_caller]
    fn edit(&self, path: &str) -> String {
        let reply =
            self.succeeds("edit", json!({"file_path": path, "old_string": "old", "new_string": "new"}));
        assert_eq!(fs::read_to_string(self.main()).unwrap(), "new\n");
        let names = fs::read_dir(self.root.join("Src")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(Vec::from_iter(names), ["Main.txt"]);
        reply
    }
}

/// Says that a test cannot run here. The test harness would hide the output of `eprintln!`.
fn skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("\nskipped: test {}: {reason}\n", thread.name().unwrap());
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

#[test]
fn the_creation_time_survives_a_save_and_an_undone_deletion() {
    #[cfg(target_os = "macos")]
    use std::os::macos::fs::FileTimesExt;
    #[cfg(windows)]
    use std::os::windows::fs::FileTimesExt;

    let project = Project::new();
    let long_ago = UNIX_EPOCH + Duration::from_secs(1_000_000_000);
    let file = fs::File::options().write(true).open(project.main()).unwrap();
    file.set_times(fs::FileTimes::new().set_created(long_ago)).unwrap();
    drop(file);
    let created = || fs::metadata(project.main()).unwrap().created().unwrap();
    if created() != long_ago {
        return skip("this file system cannot set a creation time");
    }
    project.edit("Src/Main.txt");
    assert_eq!(created(), long_ago);
    project.succeeds("delete", json!({"file_path": "Src/Main.txt"}));
    project.succeeds("undo", json!({}));
    assert_eq!(created(), long_ago);
}

#[test]
fn other_letter_case_is_the_same_file_and_leaves_its_name() {
    let project = Project::new();
    let reply = project.edit(&project.main().to_str().unwrap().to_lowercase());
    assert!(reply.contains(project.main().to_str().unwrap()), "{reply}");
    project.succeeds("delete", json!({"file_path": "SRC/MAIN.TXT"}));
    project.succeeds("undo", json!({}));
    assert_eq!(dunce::canonicalize(project.main()).unwrap(), project.main());
}

#[test]
fn a_rule_can_name_a_whole_path() {
    let project = Project::denying(|root| format!("FileRead(//{}/*.key)", root.trim_start_matches('/')));
    fs::write(project.root.join("a.key"), "secret").unwrap();
    project.refuses("read", json!({"file_path": "A.KEY"}), "denied");
}

#[test]
fn undo_removes_the_directories_that_a_change_made() {
    let project = Project::new();
    project.succeeds("write", json!({"file_path": "a/b/c.txt", "content": "x"}));
    project.succeeds("move", json!({"source": "a/b", "destination": "d/e/f"}));
    project.succeeds("undo", json!({}));
    project.succeeds("undo", json!({}));
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);
}

#[cfg(windows)]
mod windows {
    use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
    use std::process::Command;

    use super::*;

    const SHARE_READ: u32 = 0x1;
    const SHARE_WRITE: u32 = 0x2;
    const SHARE_DELETE: u32 = 0x4;
    const READ_ONLY: u32 = 0x1;
    const HIDDEN: u32 = 0x2;

    fn hold(project: &Project, sharing: u32) -> fs::File {
        fs::OpenOptions::new().read(true).share_mode(sharing).open(project.main()).unwrap()
    }

    fn index_of(project: &Project) -> u64 {
        winapi_util::file::information(fs::File::open(project.main()).unwrap()).unwrap().file_index()
    }

    fn attrib(change: &str, path: &std::path::Path) {
        assert!(Command::new("attrib").arg(change).arg(path).status().unwrap().success());
    }

    fn attributes_of(path: &std::path::Path) -> u32 {
        fs::metadata(path).unwrap().file_attributes() & (READ_ONLY | HIDDEN)
    }

    /// The root as Windows and other shells on it may spell it.
    fn spellings_of_root(project: &Project) -> Vec<String> {
        let root = project.root.to_str().unwrap();
        let (drive, below) = (root[..1].to_lowercase(), root[2..].replace('\\', "/"));
        vec![
            format!("{drive}:{}", &root[2..]),
            format!("{}:{below}", drive.to_uppercase()),
            format!("{drive}:{}", below.to_uppercase()),
            format!("/{drive}{below}"),
            format!("/{drive}:{below}"),
            format!("/mnt/{drive}{below}"),
            format!("/cygdrive/{drive}{below}"),
        ]
    }

    #[test]
    fn every_spelling_of_a_drive_is_the_same_file() {
        let project = Project::new();
        for root in spellings_of_root(&project) {
            fs::write(project.main(), "old\n").unwrap();
            project.succeeds("read", json!({"file_path": r"Src\Main.txt"}));
            let reply = project.edit(&format!(r"{root}/Src\Main.txt"));
            assert!(reply.contains(project.main().to_str().unwrap()), "{reply}");
            project.refuses("read", json!({"file_path": format!("{root}/../other.txt")}), "outside_roots");

            let pattern = format!("{root}/**/*.txt");
            let searches =
                [("glob", json!({"pattern": pattern})), ("grep", json!({"pattern": "new", "path": root}))];
            for (tool, arguments) in searches {
                let reply = project.succeeds(tool, arguments.clone());
                assert!(reply.contains("Main.txt"), "{arguments}: {reply}");
            }
        }
    }

    #[test]
    fn every_spelling_of_a_drive_can_name_a_root() {
        let project = Project::new();
        for root in spellings_of_root(&project) {
            let state = project.root.with_file_name("state");
            let tools = Workspace::builder([&root]).state_dir(state).build().unwrap().tools();
            let reply = tools.call("read", json!({"file_path": project.main()}));
            assert!(reply.text().starts_with("1\told"), "{root}: {}", reply.text());
        }
    }

    #[test]
    fn a_rule_binds_under_every_spelling_of_its_drive() {
        for start in ["?:", "/?", "//?", "/mnt/?", "//mnt/?", "/cygdrive/?"] {
            let project = Project::denying(|root| {
                let start = start.replace('?', &root[..1].to_lowercase());
                format!("FileRead({start}{}/*.key)", &root[2..])
            });
            fs::write(project.root.join("a.key"), "secret").unwrap();
            project.refuses("read", json!({"file_path": "a.key"}), "denied");
        }
    }

    #[test]
    fn a_file_with_a_reserved_name_can_be_read_and_removed() {
        let project = Project::new();
        for name in ["nul", "con.txt", "notes."] {
            let path = PathBuf::from(format!(r"\\?\{}\{name}", project.root.display()));
            fs::write(&path, "made in Git Bash\n").unwrap();
            assert!(project.succeeds("read", json!({"file_path": name})).contains("made in Git Bash"));
            project.succeeds("move", json!({"source": name, "destination": "plain.txt"}));
            project.succeeds("undo", json!({}));
            project.succeeds("read", json!({"file_path": name}));
            project.succeeds("delete", json!({"file_path": name}));
            assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);
            project.refuses("write", json!({"file_path": name, "content": "x"}), "bad_arguments");
        }
    }

    #[test]
    fn an_ordinary_file_is_replaced_by_a_rename() {
        let project = Project::new();
        let before = index_of(&project);
        project.edit(&format!(r"\\?\{}", project.main().display()));
        assert_ne!(index_of(&project), before);
    }

    #[test]
    fn names_that_mean_something_else_are_refused() {
        let project = Project::new();
        for path in ["Src/Main.txt::$DATA", "Src/Main.txt.", "Src /Main.txt", "nul", "Src/com1.txt", "C:a"] {
            project.refuses("read", json!({"file_path": path}), "bad_arguments");
            project.refuses("write", json!({"file_path": path, "content": "x"}), "bad_arguments");
        }
    }

    #[test]
    fn a_short_name_meets_the_rules_of_the_long_one() {
        let project = Project::denying(|_| "FileRead(credentials.json)".into());
        fs::write(project.root.join("credentials.json"), "secret").unwrap();
        let listing = Command::new("cmd").current_dir(&project.root).args(["/c", "dir", "/x"]).output();
        let listing = String::from_utf8_lossy(&listing.unwrap().stdout).into_owned();
        let Some(short) =
            listing.split_whitespace().find(|word| word.contains('~') && word.ends_with(".JSO"))
        else {
            return skip("this volume has no short names");
        };
        project.refuses("read", json!({"file_path": short}), "denied");
        project.refuses("move", json!({"source": short, "destination": "b"}), "denied");
    }

    #[test]
    fn a_rule_with_backslashes_is_an_error() {
        let error = Settings::new().set("deny", r"FileRead(secrets\*)").unwrap_err();
        assert!(error.to_string().contains("use /, as in secrets/*"), "{error}");
    }

    #[test]
    fn a_pattern_may_have_backslashes() {
        let project = Project::new();
        for pattern in [r"Src\*.txt".into(), format!(r"{}\**\*.txt", project.root.display())] {
            assert!(project.succeeds("glob", json!({"pattern": pattern})).contains("Main.txt"));
            assert!(
                project.succeeds("grep", json!({"pattern": "old", "glob": pattern})).contains("Main.txt")
            );
        }
    }

    #[test]
    fn a_path_may_be_longer_than_260_characters() {
        let (project, path) = (Project::new(), format!("{0}/{0}/{0}/a.txt", "d".repeat(100)));
        project.succeeds("write", json!({"file_path": path, "content": "x"}));
        project.succeeds("write", json!({"file_path": path, "content": "y"}));
        assert_eq!(fs::read_to_string(project.root.join(path)).unwrap(), "y");
    }

    #[test]
    fn a_file_that_another_program_reads_is_written_in_place() {
        let project = Project::new();
        let (before, _held) = (index_of(&project), hold(&project, SHARE_READ | SHARE_WRITE));
        project.edit("Src/Main.txt");
        assert_eq!(index_of(&project), before);
    }

    #[test]
    fn a_file_that_another_program_locks_is_left_whole() {
        let project = Project::new();
        let held = hold(&project, SHARE_READ);
        let reply = project.refuses("write", json!({"file_path": "Src/Main.txt", "content": "x"}), "io");
        assert!(reply.contains("another program has it open") && reply.contains("close it"), "{reply}");
        let others = [
            ("delete", json!({"file_path": "Src/Main.txt"})),
            ("move", json!({"source": "Src/Main.txt", "destination": "b.txt"})),
        ];
        for (tool, arguments) in others {
            let reply = project.refuses(tool, arguments, "io");
            assert!(reply.contains("another program has it open"), "{reply}");
        }
        drop(held);

        let held = hold(&project, 0);
        let reply = project.refuses("read", json!({"file_path": "Src/Main.txt"}), "io");
        assert!(reply.contains("another program has it open"), "{reply}");
        drop(held);
        project.edit("Src/Main.txt");
    }

    #[test]
    fn a_program_that_appends_to_the_file_loses_no_line() {
        let project = Project::new();
        let sharing = SHARE_READ | SHARE_WRITE | SHARE_DELETE;
        let mut log = fs::File::options().append(true).share_mode(sharing).open(project.main()).unwrap();
        project.edit("Src/Main.txt");
        log.write_all(b"later\n").unwrap();
        assert_eq!(fs::read_to_string(project.main()).unwrap(), "new\nlater\n");
    }

    #[test]
    fn a_read_only_file_is_not_changed() {
        let project = Project::new();
        attrib("+r", &project.main());
        project.refuses("write", json!({"file_path": "Src/Main.txt", "content": "x"}), "read_only");
        project.succeeds("move", json!({"source": "Src/Main.txt", "destination": "b.txt"}));
        assert_eq!(attributes_of(&project.root.join("b.txt")), READ_ONLY);
        attrib("-r", &project.root.join("b.txt"));
    }

    #[test]
    fn a_hidden_file_stays_hidden() {
        let project = Project::new();
        attrib("+h", &project.main());
        let before = index_of(&project);
        project.edit("Src/Main.txt");
        assert_eq!(attributes_of(&project.main()), HIDDEN);
        assert_ne!(index_of(&project), before, "it should be replaced by a rename");

        project.succeeds("delete", json!({"file_path": "Src/Main.txt"}));
        project.succeeds("undo", json!({}));
        assert_eq!(attributes_of(&project.main()), HIDDEN);
    }

    #[test]
    fn ntfs_streams_are_kept() {
        let project = Project::new();
        let stream = project.root.join(r"Src\Main.txt:Zone.Identifier");
        let is_stream = fs::write(&stream, "mark").is_ok()
            && fs::read_dir(project.root.join("Src")).unwrap().count() == 1;
        if !is_stream {
            return skip("this file system has no streams");
        }
        project.edit("Src/Main.txt");
        assert_eq!(fs::read_to_string(stream).unwrap(), "mark");
    }

    #[test]
    fn an_access_list_is_kept() {
        let project = Project::new();
        let icacls = |args: &[&str]| Command::new("icacls").arg(project.main()).args(args).output().unwrap();
        let inherited = icacls(&[]).stdout;
        assert!(icacls(&["/grant", "*S-1-5-32-546:R"]).status.success());
        let before = icacls(&[]).stdout;
        if before == inherited {
            return skip("icacls has no effect here");
        }
        project.edit("Src/Main.txt");
        assert_eq!(icacls(&[]).stdout, before);
    }
}

#[cfg(target_os = "macos")]
#[test]
fn flags_and_access_lists_are_kept() {
    use std::process::Command;

    for change in [&["chflags", "hidden"][..], &["chmod", "+a", "everyone deny execute"]] {
        let project = Project::new();
        assert!(Command::new(change[0]).args(&change[1..]).arg(project.main()).status().unwrap().success());
        let marks = || {
            let listing = Command::new("ls").arg("-leO").arg(project.main()).output().unwrap().stdout;
            ["hidden", "deny execute"].map(|mark| String::from_utf8_lossy(&listing).contains(mark))
        };
        let before = marks();
        project.edit("Src/Main.txt");
        assert!(marks() == before && before.contains(&true));
    }
}
