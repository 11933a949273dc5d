//! Every kind of change. Faults, power cuts and other writers are each tried on all of them.

use serde_json::json;

use super::*;
use crate::{Code, MultiEditRequest, Reply, TextEdit};

type Act = fn(&FileTools) -> Result<Change, Refusal>;

pub(super) struct Case {
    pub(super) name: &'static str,
    way: Way,
    /// Made first, undisturbed.
    earlier: &'static [Act],
    pub(super) act: Act,
}

/// What a change does when nothing gets in its way.
pub(super) struct Undisturbed {
    /// Before the earlier changes too.
    pub(super) first: Tree,
    pub(super) old: Tree,
    pub(super) new: Tree,
    pub(super) steps: Vec<(Step, String)>,
}

const EDIT: Act = |tools| tools.edit(EditRequest::new("a.txt", "the old line", "the newer, longer line"));
const CREATE: Act = |tools| tools.write(WriteRequest::new("new/dir/e.txt", NEW));
const BATCH: Act = |tools| {
    let edit = || TextEdit::new("the old line", "the newer, longer line");
    let request = MultiEditRequest::new().edit("a.txt", edit()).edit("made/e.md", TextEdit::new("", NEW));
    tools.multi_edit(request.edit("dir/c.txt", edit()))
};
const MOVE_FAR: Act = |tools| tools.move_path("b.md", "far/away/b.md");
/// Unlike `move`, this does not go into a directory that another program has just made under the new name.
const MOVE_DIR: Act = |tools| call(tools, "move_file", json!({"source": "dir", "destination": "renamed"}));
const MAKE_DIRS: Act = |tools| call(tools, "create_directory", json!({"path": "one/two"}));
const DELETE: Act = |tools| tools.delete("a.txt");
const DELETE_DIR: Act = |tools| tools.delete("empty");
#[cfg(unix)]
const DELETE_LINK: Act = |tools| tools.delete("link");
const PATCH: Act = |tools| {
    let input = "*** Begin Patch\n*** Add File: made/e.txt\n+e\n*** Update File: a.txt\n*** Move to: b.md\n\
        -the old line\n+a line\n*** Delete File: empty\n*** Update File: dir/c.txt\n*** Move to: far/c.txt\n\
        -last\n+end\n*** End Patch";
    call(tools, "apply_patch", json!({"input": input}))
};
const COPY: Act = |tools| call(tools, "copy", json!({"source": "a.txt", "destination": "far/away/"}));
const COPY_DIR: Act = |tools| call(tools, "copy", json!({"source": "dir", "destination": "far/twin"}));
const DELETE_TREE: Act = |tools| call(tools, "delete", json!({"file_path": "dir", "recursive": true}));
/// Gets the one refusal that a recursive delete must have, and then changes nothing.
const DOUBT: Act = |tools| {
    assert_eq!(DELETE_TREE(tools).unwrap_err().code(), Code::Confirm);
    tools.write(WriteRequest::new("dir/", ""))
};
const NEST: Act = |tools| tools.write(WriteRequest::new("dir/deep/d.txt", OLD));
#[cfg(unix)]
const WRITE_SCRIPT: Act = |tools| tools.write(WriteRequest::new("a.txt", NEW).executable(true));
#[cfg(unix)]
const SET_EXECUTABLE: Act = |tools| call(tools, "write", json!({"file_path": "a.txt", "executable": true}));
const EDIT_AGAIN: Act = |tools| tools.edit(EditRequest::new("a.txt", "last", "end"));
const UNDO_FIRST: Act = |tools| call(tools, "undo", json!({"id": 1}));
const APPEND: Act = |tools| tools.write(WriteRequest::new("a.txt", "one more line\n").append(true));
const EDIT_BLOCK: Act = |tools| tools.edit(EditRequest::new("a.txt", "first", "all of it").until("last"));
const EDIT_ACROSS: Act =
    |tools| tools.edit(EditRequest::new(".", "old", "newer").glob("*.txt").replace_all(true));
const MOVE_LINES: Act = |tools| {
    let arguments = json!({"source": "a.txt", "destination": "dir/c.txt", "from": "first", "until": "the old line", "before": "last"});
    call(tools, "move", arguments)
};
const MOVE_LINES_TO_NEW: Act =
    |tools| call(tools, "move", json!({"source": "a.txt", "destination": "made/e.txt", "from": "first"}));
const COPY_LINES: Act = |tools| {
    call(tools, "copy", json!({"source": "a.txt", "destination": "b.md", "from": "first", "until": "last"}))
};
const UNDO: Act = |tools| tools.undo(None);
const REWIND: Act = |tools| tools.workspace.history().rewind(1);
const PERSONS_UNDO: Act = |tools| tools.workspace.history().undo(None);
const EDIT_MOVED: Act = |tools| tools.edit(EditRequest::new("renamed/c.txt", "first", "1st"));
/// The name `a.txt` is a file, then free, then a directory.
const CREATE_BELOW: Act = |tools| tools.write(WriteRequest::new("a.txt/e.txt", NEW));

pub(super) const CASES: &[Case] = &[
    case("save", Way::Swap, &[], EDIT),
    case("save without a swap", Way::Rename, &[], EDIT),
    case("save in place", Way::InPlace, &[], EDIT),
    case("save to a bind mount", Way::BindMount, &[], EDIT),
    case("create with directories", Way::Swap, &[], CREATE),
    case("batch", Way::Swap, &[], BATCH),
    case("batch without a swap", Way::Rename, &[], BATCH),
    case("batch in place", Way::InPlace, &[], BATCH),
    case("move", Way::Swap, &[], |tools| tools.move_path("a.txt", "dir/a.txt")),
    case("move into new directories", Way::Swap, &[], MOVE_FAR),
    case("move of a directory", Way::Swap, &[], MOVE_DIR),
    case("make directories", Way::Swap, &[], MAKE_DIRS),
    case("delete", Way::Swap, &[], DELETE),
    case("delete of a directory", Way::Swap, &[], DELETE_DIR),
    #[cfg(unix)]
    case("delete of a link", Way::Swap, &[], DELETE_LINK),
    case("copy", Way::Swap, &[], COPY),
    case("copy of a directory", Way::Swap, &[NEST], COPY_DIR),
    case("recursive delete", Way::Swap, &[NEST, DOUBT], DELETE_TREE),
    #[cfg(unix)]
    case("create a script", Way::Swap, &[], |tools| {
        tools.write(WriteRequest::new("new/run.sh", NEW).executable(true))
    }),
    #[cfg(unix)]
    case("save a script", Way::Swap, &[], WRITE_SCRIPT),
    #[cfg(unix)]
    case("save a script in place", Way::InPlace, &[], WRITE_SCRIPT),
    #[cfg(unix)]
    case("make executable", Way::Swap, &[], SET_EXECUTABLE),
    #[cfg(unix)]
    case("make executable in place", Way::InPlace, &[], SET_EXECUTABLE),
    #[cfg(unix)]
    case("rewind of a mode in a batch", Way::Swap, &[SET_EXECUTABLE, NEST, CREATE], REWIND),
    case("undo of a directory's copy", Way::Swap, &[NEST, COPY_DIR], UNDO),
    case("undo of a recursive delete", Way::Swap, &[NEST, DOUBT, DELETE_TREE], UNDO),
    case("undo of an earlier edit", Way::Swap, &[EDIT, EDIT_AGAIN], UNDO_FIRST),
    case("patch", Way::Swap, &[], PATCH),
    case("patch in place", Way::InPlace, &[], PATCH),
    case("append", Way::Swap, &[], APPEND),
    case("append in place", Way::InPlace, &[], APPEND),
    case("edit of a block", Way::Swap, &[], EDIT_BLOCK),
    case("edit across files", Way::Swap, &[], EDIT_ACROSS),
    case("move of lines", Way::Swap, &[], MOVE_LINES),
    case("move of lines to a new file", Way::Swap, &[], MOVE_LINES_TO_NEW),
    case("copy of lines", Way::Swap, &[], COPY_LINES),
    case("undo of a move of lines", Way::Swap, &[MOVE_LINES_TO_NEW], UNDO),
    case("undo of a save", Way::Swap, &[EDIT], UNDO),
    case("undo of a creation", Way::Swap, &[CREATE], UNDO),
    case("undo of a move", Way::Swap, &[MOVE_FAR], UNDO),
    case("undo of a deletion", Way::Swap, &[DELETE], UNDO),
    case("undo of a directory's deletion", Way::Swap, &[DELETE_DIR], UNDO),
    #[cfg(unix)]
    case("undo of a link's deletion", Way::Swap, &[DELETE_LINK], UNDO),
    case("undo of a patch", Way::Swap, &[PATCH], UNDO),
    case("rewind", Way::Swap, &[BATCH, MOVE_DIR, EDIT_MOVED, DELETE, CREATE_BELOW], REWIND),
    case(
        "undo of a rewind",
        Way::Swap,
        &[MAKE_DIRS, MOVE_DIR, EDIT_MOVED, DELETE, CREATE_BELOW, REWIND],
        PERSONS_UNDO,
    ),
];

const fn case(name: &'static str, way: Way, earlier: &'static [Act], act: Act) -> Case {
    Case { name, way, earlier, act }
}

impl Case {
    #[cfg(unix)]
    pub(super) fn named(name: &str) -> &'static Self {
        CASES.iter().find(|case| case.name == name).unwrap()
    }

    /// A site that is ready for the change.
    pub(super) fn site(&self) -> Site {
        self.prepare(self.first_site())
    }

    pub(super) fn undisturbed(&self) -> Undisturbed {
        let site = self.first_site();
        let (first, site) = (site.tree(), self.prepare(site));
        let old = site.tree();
        let (result, steps) = site.logged(|_, _, _| Ok(()), || (self.act)(&site.tools));
        assert_eq!(result.unwrap().warnings(), [""; 0], "{}", self.name);
        assert_ne!(site.tree(), old, "{}", self.name);
        Undisturbed { first, old, new: site.tree(), steps }
    }

    fn first_site(&self) -> Site {
        let site = Site::new(self.way);
        ["dir", "empty"].iter().for_each(|dir| fs::create_dir(site.root.join(dir)).unwrap());
        for (name, text) in [("b.md", "in the way\n"), ("dir/c.txt", OLD)] {
            fs::write(site.root.join(name), text).unwrap();
            site.tools.read(ReadRequest::new(name)).unwrap();
        }
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink("nowhere", site.root.join("link")).unwrap();
            set_mode(&site.root.join("empty"), 0o750);
        }
        site
    }

    fn prepare(&self, site: Site) -> Site {
        self.earlier.iter().for_each(|act| drop(act(&site.tools).unwrap()));
        site
    }
}

/// Undoes as a person until nothing is left, and returns what stopped it before that.
pub(super) fn undo_all(workspace: &Workspace) -> Result<(), String> {
    for _ in 0..100 {
        match workspace.history().undo(None) {
            Ok(_) => {}
            Err(refusal) if refusal.code() == Code::NothingToUndo => return Ok(()),
            Err(refusal) => return Err(refusal.to_string()),
        }
    }
    Err("undoing never ends".into())
}

fn call(tools: &FileTools, tool: &str, arguments: serde_json::Value) -> Result<Change, Refusal> {
    match tools.call(tool, arguments) {
        Reply::Change(change) => Ok(change),
        Reply::Refusal(refusal) => Err(refusal),
        other => panic!("{other:?} is no change"),
    }
}
