//! Random calls by several agents in every dialect, and another program's writes, against a simple model.
//!
//! Every line that is ever written is one word that no other line has. So what an agent was shown is a set of words.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::effort::{long, report};
use super::*;
use crate::{Code, Reply};

const NAMES: [&str; 4] = ["a.txt", "b.txt", "dir/c.txt", "dir/d.txt"];
const STEPS: usize = 80;

type Name = &'static str;
type Files = BTreeMap<Name, Text>;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Text {
    lines: Vec<String>,
    form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Lf,
    Crlf,
    Utf16,
}

struct Agent {
    tools: FileTools,
    shown: HashSet<String>,
    /// Each file as it was when the agent last read or changed it.
    known: Files,
    /// Those that it has read in full, and not changed since.
    whole: Files,
}

/// A change that stands. Its author is an agent, or else the other program.
struct Made {
    author: Option<usize>,
    before: Files,
    after: Files,
}

/// A call, and what it must do if it is not refused.
struct Attempt {
    tool: &'static str,
    arguments: Value,
    after: Files,
    /// The files that the agent must know as they are now, and the lines that it must have been shown.
    needs: Vec<(Name, Vec<String>)>,
}

struct World {
    site: Site,
    random: fastrand::Rng,
    words: usize,
    files: Files,
    agents: Vec<Agent>,
    standing: Vec<Made>,
    log: String,
}

#[test]
fn nothing_is_blind_nothing_is_lost_and_all_can_be_undone() {
    let (sequences, mut outcomes) = (long().map_or(25, |scale| 1000 * scale), BTreeSet::new());
    for seed in 0..sequences {
        let mut world = World::new(seed);
        let (first, is_alone) = (world.site.tree(), seed % 4 == 0);
        for _ in 0..STEPS {
            let agent = world.random.usize(..world.agents.len());
            match world.random.u8(..20) {
                0..2 if !is_alone => world.write_outside(),
                0..8 => world.read(agent),
                8..10 => outcomes.extend(world.undo(agent)),
                _ => outcomes.extend(world.change(agent)),
            }
            world.assert_disk_agrees();
        }
        world.unwind(is_alone);
        assert_tree(&world.site.tree(), &first, &world.log);
    }
    // Or the calls would have stopped testing what they are meant to.
    let tools = "edit multi_edit edit_file str_replace_based_edit_tool apply_patch update_file write write_file \
        create_file delete delete_file move move_file undo";
    for outcome in tools.split(' ').chain(["not_read", "unseen", "stale", "exists"]) {
        assert!(outcomes.contains(outcome), "no call gave {outcome}");
    }
    report(&format!("sequences of {STEPS} steps"), sequences as usize, sequences as usize);
}

impl World {
    fn new(seed: u64) -> Self {
        let site = Site::new(Way::Swap);
        fs::create_dir(site.root.join("dir")).unwrap();
        let workspace = site.restart();
        let agent = |tools| Agent { tools, shown: HashSet::new(), known: Files::new(), whole: Files::new() };
        let agents =
            [workspace.tools(), workspace.tools(), workspace.stored_tools("third")].map(agent).into();
        let (random, log) = (fastrand::Rng::with_seed(seed), format!("seed {seed}\n"));
        let mut world =
            Self { site, random, words: 0, files: Files::new(), agents, standing: Vec::new(), log };
        let texts = [Form::Lf, Form::Crlf, Form::Utf16].map(|form| Text { lines: world.lines(9), form });
        world.put_on_disk(Files::from_iter(NAMES.into_iter().zip(texts)));
        world
    }

    fn write_outside(&mut self) {
        let (name, mut after) = (self.name(), self.files.clone());
        let text = after.entry(name).or_insert(Text { lines: self.lines(2), form: Form::Crlf });
        let at = self.random.usize(..text.lines.len());
        match self.random.u8(..5) {
            0 => drop(after.remove(name)),
            1 => text.lines.insert(at, self.word()),
            _ => text.lines[at] = self.word(),
        }
        self.log += &format!("outside: {name} is {:?}\n", after.get(name));
        self.standing.push(Made { author: None, before: self.files.clone(), after: after.clone() });
        self.put_on_disk(after);
    }

    fn read(&mut self, agent: usize) {
        let (name, line) = (self.name(), self.random.usize(1..4));
        let (tool, arguments, is_whole) = match self.random.u8(..7) {
            0 => ("read", json!({"file_path": name}), true),
            1 => ("read", json!({"file_path": name, "offset": line, "limit": 2}), false),
            2 => ("read_text_file", json!({"path": name}), true),
            3 => ("read_text_file", json!({"path": name, "head": line}), false),
            4 => ("str_replace_based_edit_tool", json!({"command": "view", "path": name}), true),
            5 => ("read_multiple_files", json!({"paths": [name]}), true),
            _ => ("grep", json!({"pattern": "[0-4]x", "path": name, "output_mode": "content"}), false),
        };
        let reply = self.call(agent, tool, arguments);
        let Some(text) = self.files.get(name) else { return };
        let shows = |line: &String| reply.text().contains(line);
        assert!(
            !reply.is_error()
                && (!is_whole || text.lines.iter().all(shows) || reply.text().contains("unchanged")),
            "{}",
            self.log
        );
        let agent = &mut self.agents[agent];
        if tool != "grep" || text.lines.iter().any(shows) {
            agent.known.insert(name, text.clone());
            agent.whole.retain(|other, whole| *other != name || whole == text);
        }
        agent.whole.extend(is_whole.then(|| (name, text.clone())));
    }

    /// Returns the tool if it worked, or else the refusal's code.
    fn change(&mut self, agent: usize) -> Option<&'static str> {
        let (name, other) = (self.name(), self.name());
        let Attempt { tool, arguments, after, needs } = match self.random.u8(..10) {
            0..5 => self.replacement(name, other)?,
            5..7 => self.overwriting(name),
            7 => self.insertion(name)?,
            8 => self.deletion(name)?,
            _ => self.moving(name, other)?,
        };
        let Agent { shown, known, whole, .. } = &self.agents[agent];
        let is_current = |of: &Files, name| of.get(name) == self.files.get(name);
        let is_blind = needs
            .iter()
            .any(|(name, lines)| !is_current(known, name) || !lines.iter().all(|line| shown.contains(line)));
        let is_entitled = !needs.is_empty() && needs.iter().all(|(name, _)| is_current(whole, name));
        let is_in_the_way = tool.starts_with("move") && self.files.contains_key(other);
        if let Reply::Refusal(refusal) = self.call(agent, tool, arguments) {
            // A refusal that shows what someone else changed tells the agent how the file is now.
            for (name, _) in &needs {
                let told = format!(
                    "{} changed after you read it; nothing was written. The",
                    Path::new(name).file_name().unwrap().display()
                );
                if refusal.text().contains(&told)
                    || refusal.text().contains(&told.replace(" The", " Text was"))
                {
                    self.agents[agent].known.insert(name, self.files[name].clone());
                    self.agents[agent].whole.remove(name);
                }
            }
            let codes = [Code::NotRead, Code::Unseen, Code::Stale, Code::Exists];
            assert!(!is_entitled && codes.contains(&refusal.code()), "a needless refusal:\n{}", self.log);
            return Some(refusal.code().as_str());
        }
        assert!(!is_blind && !is_in_the_way, "a blind change:\n{}", self.log);
        let made = Made { author: Some(agent), before: self.files.clone(), after: after.clone() };
        let lines =
            |files: &Files| HashSet::<String>::from_iter(files.values().flat_map(|text| text.lines.clone()));
        self.agents[agent].shown.extend(lines(&made.after).difference(&lines(&made.before)).cloned());
        // A move shows nothing, so what was known of the file only follows it.
        let followed = tool.starts_with("move").then(|| self.agents[agent].known.get(name).cloned());
        self.enter(agent, after);
        if let Some(followed) = followed {
            set(&mut self.agents[agent].known, other, followed);
        }
        self.standing.push(made);
        Some(tool)
    }

    fn replacement(&mut self, name: Name, other: Name) -> Option<Attempt> {
        let mut after = self.files.clone();
        let mut replace = |world: &mut Self, name| {
            let lines = &mut after.get_mut(name)?.lines;
            let (at, new) = (world.random.usize(..lines.len()), world.word());
            Some((std::mem::replace(&mut lines[at], new.clone()), new))
        };
        let (old, new) = replace(self, name)?;
        let mut needs = vec![(name, vec![old.clone()])];
        let native =
            |name, old: &str, new: &str| json!({"file_path": name, "old_string": old, "new_string": new});
        let (tool, arguments) = match self.random.u8(..6) {
            0 => ("edit", native(name, &old, &new)),
            1 if other != name => {
                let second = replace(self, other)?;
                needs.push((other, vec![second.0.clone()]));
                (
                    "multi_edit",
                    json!({"edits": [native(name, &old, &new), native(other, &second.0, &second.1)]}),
                )
            }
            1 | 2 => ("edit_file", json!({"path": name, "edits": [{"oldText": old, "newText": new}]})),
            3 => (
                "str_replace_based_edit_tool",
                json!({"command": "str_replace", "path": name, "old_str": old, "new_str": new}),
            ),
            // A patch's own lines are its proof.
            choice => {
                needs.clear();
                let diff = format!("-{old}\n+{new}\n");
                let input = format!("*** Begin Patch\n*** Update File: {name}\n{diff}*** End Patch");
                match choice {
                    4 => ("update_file", json!({"path": name, "diff": diff})),
                    _ => ("apply_patch", json!({"input": input})),
                }
            }
        };
        Some(Attempt { tool, arguments, after, needs })
    }

    fn overwriting(&mut self, name: Name) -> Attempt {
        let (lines, mut after) = (self.lines(5), self.files.clone());
        let content = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
        let diff = String::from_iter(lines.iter().map(|line| format!("+{line}\n"))) + "+";
        let form = after.get(name).map_or(Form::Lf, |old| old.form);
        let needs = Vec::from_iter(after.insert(name, Text { lines, form }).map(|old| (name, old.lines)));
        let (tool, arguments) = match self.random.u8(..4) {
            0 => ("write", json!({"file_path": name, "content": content})),
            1 => ("write_file", json!({"path": name, "content": content})),
            2 => ("create_file", json!({"path": name, "diff": diff})),
            _ => (
                "str_replace_based_edit_tool",
                json!({"command": "create", "path": name, "file_text": content}),
            ),
        };
        Attempt { tool, arguments, after, needs }
    }

    fn insertion(&mut self, name: Name) -> Option<Attempt> {
        let (new, mut after) = (self.word(), self.files.clone());
        let lines = &mut after.get_mut(name)?.lines;
        let at = self.random.usize(..=lines.len());
        let arguments = json!({"command": "insert", "path": name, "insert_line": at, "insert_text": new});
        lines.insert(at, new);
        Some(Attempt {
            tool: "str_replace_based_edit_tool",
            arguments,
            after,
            needs: vec![(name, Vec::new())],
        })
    }

    fn deletion(&mut self, name: Name) -> Option<Attempt> {
        let mut after = self.files.clone();
        after.remove(name)?;
        let (tool, arguments) = match self.random.bool() {
            true => ("delete", json!({"file_path": name})),
            false => ("delete_file", json!({"path": name})),
        };
        Some(Attempt { tool, arguments, after, needs: vec![(name, Vec::new())] })
    }

    fn moving(&mut self, name: Name, other: Name) -> Option<Attempt> {
        let mut after = self.files.clone();
        let text = after.remove(name).filter(|_| other != name)?;
        after.insert(other, text);
        let tool = if self.random.bool() { "move" } else { "move_file" };
        Some(Attempt {
            tool,
            arguments: json!({"source": name, "destination": other}),
            after,
            needs: Vec::new(),
        })
    }

    fn undo(&mut self, agent: usize) -> Option<&'static str> {
        let at = self.standing.iter().rposition(|made| made.author == Some(agent))?;
        let made = &self.standing[at];
        let names = differing(&made.before, &made.after);
        let is_as_left = names.iter().all(|name| made.after.get(name) == self.files.get(name));
        let mut later = self.standing[at + 1..].iter().flat_map(|made| differing(&made.before, &made.after));
        // Files that were changed and changed back may be undone, but then the later changes cannot.
        if is_as_left && later.any(|name| names.contains(&name)) {
            return None;
        }
        // A file that is back as it was is passed over, which the scenarios test. This model cannot unwind that.
        if names.iter().any(|name| made.before.get(name) == self.files.get(name)) {
            return None;
        }
        let reply = self.call(agent, "undo", json!({}));
        if let Reply::Refusal(refusal) = reply {
            assert!(!is_as_left && refusal.code() == Code::Stale, "a needless refusal:\n{}", self.log);
            return None;
        }
        assert!(is_as_left, "an undo over later work:\n{}", self.log);
        let restored = self.standing.remove(at).reverted(&self.files);
        self.enter(agent, restored);
        Some("undo")
    }

    /// Takes every change back: the agents' as a person would, and the other program's by hand.
    fn unwind(&mut self, is_alone: bool) {
        let history = self.site.restart().history();
        if let Some(first) = history.list(None, usize::MAX).unwrap().last().filter(|_| is_alone) {
            let rewound = history.rewind(first.id);
            return assert!(rewound.is_ok() || self.standing.is_empty(), "{}{rewound:?}", self.log);
        }
        while let Some(made) = self.standing.pop() {
            let before = made.reverted(&self.files);
            match made.author {
                None => self.put_on_disk(before),
                Some(_) => {
                    history.undo(None).unwrap_or_else(|refusal| panic!("{}{refusal}", self.log));
                    self.files = before;
                }
            }
            self.assert_disk_agrees();
        }
        assert_eq!(history.undo(None).unwrap_err().code(), Code::NothingToUndo);
    }

    fn call(&mut self, agent: usize, tool: &str, arguments: Value) -> Reply {
        let reply = self.agents[agent].tools.call(tool, arguments.clone());
        self.log += &format!("{agent}: {tool} {arguments} => {:?}\n", reply.text());
        // It may just have been told that a file is gone, and must then read one that comes back.
        self.agents[agent].whole.retain(|name, _| self.files.contains_key(name));
        // Whatever words it sent or was sent, it has seen, but for the old text of a call that was refused.
        let sent = if tool.contains("patch") || tool == "update_file" {
            arguments.to_string()
        } else {
            String::new()
        };
        let text = reply.text().to_owned() + if reply.is_error() { "" } else { &sent };
        let words = text.split(|character: char| !character.is_ascii_alphanumeric());
        self.agents[agent].shown.extend(words.map(str::to_owned));
        reply
    }

    /// Takes in an agent's own change.
    fn enter(&mut self, agent: usize, after: Files) {
        for name in differing(&self.files, &after) {
            set(&mut self.agents[agent].known, name, after.get(name).cloned());
            self.agents[agent].whole.remove(name);
        }
        self.files = after;
    }

    fn put_on_disk(&mut self, files: Files) {
        for name in differing(&self.files, &files) {
            match files.get(name) {
                Some(text) => fs::write(self.site.root.join(name), text.bytes()).unwrap(),
                None => fs::remove_file(self.site.root.join(name)).unwrap(),
            }
        }
        // A file that comes back has the usual mode.
        #[cfg(unix)]
        files.keys().for_each(|name| set_mode(&self.site.root.join(name), 0o644));
        self.files = files;
    }

    fn assert_disk_agrees(&self) {
        for name in NAMES {
            let found = fs::read(self.site.root.join(name)).ok();
            assert!(found == self.files.get(name).map(Text::bytes), "{}{name} is {found:?}", self.log);
        }
        assert_eq!(self.site.tree().len(), self.files.len() + 1, "litter:\n{}", self.log);
    }

    fn name(&mut self) -> Name {
        NAMES[self.random.usize(..NAMES.len())]
    }

    fn word(&mut self) -> String {
        self.words += 1;
        format!("w{:04}x", self.words)
    }

    fn lines(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.word()).collect()
    }
}

impl Text {
    fn bytes(&self) -> Vec<u8> {
        let ending = if self.form == Form::Crlf { "\r\n" } else { "\n" };
        let text = self.lines.join(ending) + ending;
        match self.form {
            Form::Utf16 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Form::Lf | Form::Crlf => text.into(),
        }
    }
}

impl Made {
    fn reverted(&self, now: &Files) -> Files {
        let mut files = now.clone();
        for name in differing(&self.before, &self.after) {
            set(&mut files, name, self.before.get(name).cloned());
        }
        files
    }
}

fn differing(before: &Files, after: &Files) -> Vec<Name> {
    NAMES.into_iter().filter(|name| before.get(name) != after.get(name)).collect()
}

fn set(files: &mut Files, name: Name, text: Option<Text>) {
    files.remove(name);
    files.extend(text.map(|text| (name, text)));
}
