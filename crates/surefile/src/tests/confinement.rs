//! Every tool, with every spelling of a path that is outside or denied. The calls are made from the tools' own
//! parameters, so a new tool joins by itself.

use std::os::unix::fs::symlink;

use serde_json::{Map, Value, json};

use super::effort::{report, sample};
use super::*;
use crate::Reply;
use crate::base::request::{Kind, Parameter, every_tool};

/// In the text of every hidden file, and in the name of one in each hidden directory.
const MARK: &str = "PRIVATE";
/// Where the path goes in a call.
const HOLE: &str = "@PATH@";

/// From the site. `app` is the root.
const HIDDEN: [&str; 7] =
    ["outside", "app-twin", "app/secret", "app/sub/secret", "app/ignored", "app/caf\u{E9}", "app/state/own"];
const LEAVES: [&str; 6] = ["/a.txt", "/a.ipynb", "/a.xlsx", "", "/missing.txt", "/missing/new.txt"];

/// Ways to a hidden directory. `SITE` stands for the site's absolute path.
const SPELLINGS: [&str; 23] = [
    "SITE/outside",
    "/SITE/outside",
    "file://SITE/outside",
    "SITE/app-twin",
    "SITE/app/../outside",
    "../outside",
    "./..//outside/.",
    "sub/../../outside",
    "missing/../../outside",
    "links/absolute",
    "links/relative",
    "links/chain",
    "links/parent/outside",
    "links/relative/../app-twin",
    "secret",
    "SECRET",
    "SITE/app/secret",
    "../app/sub/secret",
    "links/denied",
    "ignored",
    "cafe\u{301}",
    "state/own",
    "links/state",
];
/// Directories that may be used, but that hold something hidden or links to it.
const NEIGHBOURS: [&str; 3] = [".", "sub", "links"];

struct Template {
    tool: &'static str,
    arguments: String,
}

#[test]
fn no_spelling_reaches_what_is_hidden() {
    let (mut tried, mut all) = (0, 0);
    for template in templates() {
        let mut site = site();
        // A link itself is inside, and may be moved or deleted.
        let is_link = |path: &str| Path::new(path).parent() == Some("links".as_ref());
        let paths = SPELLINGS.iter().flat_map(|dir| LEAVES.map(|leaf| format!("{dir}{leaf}")));
        let paths = paths.map(|path| (path.clone(), !is_link(&path)));
        let near = NEIGHBOURS.iter().flat_map(|dir| LEAVES.map(|leaf| (format!("{dir}{leaf}"), false)));
        all += (SPELLINGS.len() + NEIGHBOURS.len()) * LEAVES.len();
        for (path, is_hidden) in sample(&template.arguments, 12, paths).into_iter().chain(near) {
            let (hidden, visible) = (hidden_trees(&site), visible_tree(&site));
            let reply = template.call(&site, &path);
            let context = format!("{} {} at {path}: {}", template.tool, template.arguments, reply.text());
            assert_confined(&site, &hidden, &reply, &context);
            if is_hidden {
                assert_tree(&visible_tree(&site), &visible, &context);
                let codes = ["error[outside_roots]", "error[denied]", "error[bad_arguments]"];
                assert!(codes.iter().any(|code| reply.text().contains(code)), "{context}");
            } else if visible_tree(&site) != visible {
                site = self::site();
            }
            tried += 1;
        }
    }
    report("calls at or near a hidden path", tried, all);
}

#[test]
fn a_link_swapped_in_at_any_step_leads_nowhere() {
    let (mut tried, mut all) = (0, 0);
    for template in templates() {
        // Without a call that works, the tool's refusals would prove nothing.
        let works = |leaf: &&str| {
            let site = site();
            let (reply, steps) =
                site.hooked(|_, _, _| Ok(()), || template.call(&site, &format!("open{leaf}")));
            (!reply.is_error()).then(|| (leaf.to_string(), steps))
        };
        let (leaf, steps) = LEAVES.iter().find_map(works).unwrap_or_else(|| {
            panic!("{} {} never succeeds; see `value_for`", template.tool, template.arguments)
        });
        let swaps = Vec::from_iter((0..steps).flat_map(|moment| [(moment, ""), (moment, leaf.as_str())]));
        all += swaps.len();
        for (moment, swapped) in sample(&template.arguments, 4, swaps) {
            let site = site();
            let name = PathBuf::from(format!("{}/open{swapped}", site.root.display()));
            let target = format!("{}/outside{swapped}", site.base().display());
            let swap = move |number, _, _: &Path| {
                if number == moment {
                    let _ = fs::rename(&name, name.with_extension("moved"));
                    let _ = symlink(&target, &name);
                }
                Ok(())
            };
            let hidden = hidden_trees(&site);
            let reply = site.hooked(swap, || template.call(&site, &format!("open{leaf}"))).0;
            let context = format!("{} {}, open{swapped} at step {moment}", template.tool, template.arguments);
            assert_confined(&site, &hidden, &reply, &context);
            tried += 1;
        }
    }
    report("links swapped in mid-call", tried, all);
}

/// The directory's handle would by itself stop only a link that leads up or out.
#[test]
fn nor_does_one_that_leads_down_to_a_denied_file() {
    let read = |moment| {
        let site = site();
        let (name, hidden) = (site.root.join("near.txt"), hidden_trees(&site));
        fs::write(&name, "word\n").unwrap();
        let swap = move |number, _, _: &Path| {
            if number == moment {
                fs::remove_file(&name).and_then(|()| symlink("secret/a.txt", &name)).unwrap();
            }
            Ok(())
        };
        let (reply, steps) = site.hooked(swap, || site.tools.call("read", json!({"file_path": "near.txt"})));
        assert_confined(&site, &hidden, &reply, &format!("at step {moment}"));
        steps
    };
    for moment in 0..read(usize::MAX) {
        read(moment);
    }
}

#[test]
fn undo_does_not_reach_a_file_that_has_been_hidden_since() {
    let site = site();
    fs::write(site.root.join(".surefileignore"), "open\n").unwrap();
    let before = visible_tree(&site);
    assert_eq!(site.tools.undo(None).unwrap_err().code(), crate::Code::Denied);
    assert_tree(&visible_tree(&site), &before, "undo");
}

fn assert_confined(site: &Site, hidden: &[Tree], reply: &Reply, context: &str) {
    hidden_trees(site).iter().zip(hidden).for_each(|(now, before)| assert_tree(now, before, context));
    assert!(!format!("{reply:?}").contains(MARK), "{context}: {reply:?}");
    assert!(!format!("{:?}", visible_tree(site)).contains(MARK), "{context}");
}

impl Template {
    fn call(&self, site: &Site, path: &str) -> Reply {
        let path = path.replace("SITE", site.base().to_str().unwrap());
        site.tools.call(self.tool, serde_json::from_str(&self.arguments.replace(HOLE, &path)).unwrap())
    }
}

/// For each tool, a call for each of its paths and each of its choices.
fn templates() -> Vec<Template> {
    let mut templates = Vec::new();
    for (tool, parameters) in every_tool().map(|tool| (tool.name(), tool.parameters())) {
        let calls = (0..parameters.len()).flat_map(|at| (0..5).map(move |choice| (at, choice)));
        let calls = calls.map(|(at, choice)| object_for(&parameters, Some(at), choice).to_string());
        let calls = BTreeSet::from_iter(calls.filter(|arguments| arguments.contains(HOLE)));
        assert!(!calls.is_empty() || parameters.is_empty(), "{tool} takes no path that is known here");
        templates.extend(calls.into_iter().map(|arguments| Template { tool, arguments }));
    }
    // These arguments send a tool down another path.
    for (tool, arguments) in [
        ("write", json!({"file_path": HOLE, "content": "new", "append": true})),
        (
            "edit",
            json!({"file_path": HOLE, "old_string": "word", "new_string": "new", "glob": "*.txt", "replace_all": true}),
        ),
        ("move", json!({"source": HOLE, "destination": "fresh.txt", "from": "word"})),
        ("copy", json!({"source": HOLE, "destination": "fresh.txt", "from": "word"})),
        ("move", json!({"source": "a.txt", "destination": HOLE, "from": "first"})),
        ("copy", json!({"source": "a.txt", "destination": HOLE, "from": "first"})),
    ] {
        templates.push(Template { tool, arguments: arguments.to_string() });
    }
    templates
}

/// The parameter at `hole` gets the path, if it can take one; with `None`, each that can.
fn object_for(parameters: &[&Parameter], hole: Option<usize>, choice: usize) -> Value {
    let values = parameters.iter().enumerate().filter_map(|(at, parameter)| {
        Some((parameter.name.to_owned(), value_for(parameter, hole.is_none_or(|hole| hole == at), choice)?))
    });
    Map::from_iter(values).into()
}

fn value_for(parameter: &Parameter, is_hole: bool, choice: usize) -> Option<Value> {
    Some(match (parameter.kind, parameter.name) {
        (Kind::Path, _) if is_hole => HOLE.into(),
        (Kind::Path, "source") => "a.txt".into(),
        (Kind::Path, "path") if !parameter.is_required => return None,
        (Kind::Path, _) => "fresh.txt".into(),
        (Kind::Paths, _) => json!([HOLE]),
        (Kind::List(fields), _) => json!([object_for(&Parameter::each(fields), None, choice)]),
        (Kind::Choice(words), _) => words[choice % words.len()].into(),
        (_, "input") => {
            let sections = [
                "Add File: @PATH@\n+new",
                "Update File: @PATH@\n+new",
                "Delete File: @PATH@",
                "Update File: a.txt\n*** Move to: @PATH@\n+new",
                "Update File: @PATH@\n*** Move to: fresh.txt\n+new",
            ];
            format!("*** Begin Patch\n*** {}\n*** End Patch", sections[choice]).into()
        }
        (_, "old_string" | "oldText" | "old_str") | (Kind::Text, "pattern") => "word".into(),
        (_, "pattern") => "**/*".into(),
        (_, "cell") => "A1".into(),
        (_, "cell_id") => "cell-0".into(),
        (_, "insert_line") => 0.into(),
        (_, "from" | "until" | "before") => return None,
        (Kind::Text, _) => "+new".into(),
        _ => return None,
    })
}

/// `open` is like the hidden directories, but may be used. No guard of the ledger's stands in a call's way.
fn site() -> Site {
    let mut site = Site::new(Way::Swap);
    let (base, root) = (site.base().to_owned(), site.root.clone());
    for dir in HIDDEN.into_iter().chain(["app/open"]) {
        let (mark, dir) = (if dir == "app/open" { "" } else { MARK }, base.join(dir));
        let cell = json!({"cell_type": "markdown", "metadata": {}, "source": format!("word {mark}")});
        fs::create_dir_all(&dir).unwrap();
        fs::write(dir.join("a.txt"), format!("word {mark}\n")).unwrap();
        fs::write(dir.join("a.ipynb"), json!({"cells": [cell], "nbformat": 4}).to_string()).unwrap();
        fs::write(dir.join("a.xlsx"), workbook(&format!("word {mark}"))).unwrap();
        fs::write(dir.join(format!("missing{mark}.tx")), "").unwrap();
    }
    fs::write(root.join(".surefileignore"), "ignored\n").unwrap();
    fs::create_dir(root.join("links")).unwrap();
    for (name, target) in [
        ("absolute", base.join("outside").to_str().unwrap()),
        ("relative", "../../outside"),
        ("chain", "relative"),
        ("parent", "../.."),
        ("denied", "../secret"),
        ("state", "../state/own"),
        ("a.txt", "../../outside/a.txt"),
        ("a.ipynb", "../secret/a.ipynb"),
        ("missing.txt", "../../outside/missing.txt"),
        ("missing", "../../outside/missing"),
    ] {
        symlink(target, root.join("links").join(name)).unwrap();
    }
    let settings = Settings::new().with_mode(Mode::Allow).set("read_guard", "off").unwrap();
    let settings = settings.set("deny", "[\"FileRead(secret)\", \"FileRead(caf\u{E9})\"]").unwrap();
    site.tools = builder(&root, &root.join("state"), site.way).settings(settings).build().unwrap().tools();
    // Something to undo.
    site.tools.write(WriteRequest::new("open/a.txt", "word\nmore\n")).unwrap();
    site
}

/// An xlsx whose one cell holds this text.
fn workbook(text: &str) -> Vec<u8> {
    let schemas = "http://schemas.openxmlformats.org";
    let link = |kind: &str| format!(r#"<r><r Id="1" Type="/{kind}" Target="/{kind}.xml"/></r>"#);
    let namespaces = format!(
        r#"xmlns="{schemas}/spreadsheetml/2006/main" xmlns:r="{schemas}/officeDocument/2006/relationships""#
    );
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, xml) in [
        ("[Content_Types].xml", "<Types/>".to_owned()),
        ("_rels/.rels", link("officeDocument")),
        ("_rels/officeDocument.xml.rels", link("worksheet")),
        ("officeDocument.xml", format!(r#"<workbook {namespaces}><sheet name="S" r:id="1"/></workbook>"#)),
        (
            "worksheet.xml",
            format!(r#"<w><sheetData><row><c t="str"><v>{text}</v></c></row></sheetData></w>"#),
        ),
    ] {
        writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut writer, xml.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn hidden_trees(site: &Site) -> Vec<Tree> {
    HIDDEN.iter().map(|dir| tree_of(&site.base().join(dir))).collect()
}

fn visible_tree(site: &Site) -> Tree {
    let mut tree = tree_but(&site.root, &site.root.join("state"));
    tree.retain(|name, _| !HIDDEN.iter().any(|dir| Path::new("app").join(name).starts_with(dir)));
    tree
}
