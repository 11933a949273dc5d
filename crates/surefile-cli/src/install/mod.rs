//! `surefile install` and `surefile uninstall`.
//!
//! Every file is first edited in memory, as a [`Draft`], so that one which cannot be parsed stops the command before
//! anything is saved. `install` keeps a [`Record`] of its changes, which `uninstall` takes back.

mod draft;
mod entry;
mod files;
mod hosts;
mod json_text;
mod layout;
mod program;
mod record;
mod toml_text;

use std::io;
use std::path::Path;
use std::process::ExitCode;

use serde_json::json;
use surefile::{Mode, ToolDefinition, Workspace};

pub(crate) use self::draft::Draft;
pub(crate) use self::entry::{Launch, WORKSPACE_FOLDER, absolute, command_keys};
pub(crate) use self::files::{exists, mentions_surefile, real_path};
pub(crate) use self::hosts::{Host, Scope};

use self::draft::Change;
use self::files::Saver;
use self::hosts::{ENTRY, Places, Wishes};
use self::record::{Record, Records};
use crate::args::{Common, HostFlags};
use crate::{Usage, output, setup, terminal};

/// The error is a message for the user, which names the cause and the next step.
pub(crate) type Outcome<T> = Result<T, String>;

pub(crate) fn install(
    flags: HostFlags,
    exclusive: bool,
    trust: bool,
    common: Common,
) -> Result<ExitCode, Usage> {
    let common = common.followed_by(flags.common);
    let Some(host) = flags.host else { return finish(list_hosts("install", &common)) };
    // Settings or roots that would keep the server from starting are better refused here.
    let settings = setup::settings(&common, Mode::Allow)?;
    let tools = setup::builder(common.roots.clone(), &common).settings(settings).build()?.tool_definitions();
    let job = Job::new(host, flags.project, flags.dry_run, &common).map_err(Usage)?;
    finish(job.install(exclusive, trust, &tools))
}

pub(crate) fn uninstall(flags: HostFlags, common: Common) -> Result<ExitCode, Usage> {
    let common = common.followed_by(flags.common);
    let Some(host) = flags.host else { return finish(list_hosts("uninstall", &common)) };
    let tools = Workspace::builder([""; 0]).build()?.tool_definitions();
    finish(Job::new(host, flags.project, flags.dry_run, &common).map_err(Usage)?.uninstall(&tools))
}

/// The project is the first root, or else the current directory.
pub(crate) fn project_scope(common: &Common) -> Outcome<Scope> {
    Ok(Scope::Project(real_path(&absolute(common.roots.first().map_or(Path::new("."), |root| root))?)))
}

/// Each host with each scope in which it has settings of its own.
pub(crate) fn all_places(common: &Common) -> Outcome<Vec<(Host, Scope, Places)>> {
    let mut all: Vec<(Host, Scope, Places)> = Vec::new();
    let scopes = [Scope::user()?, project_scope(common)?];
    for host in Host::all() {
        for scope in &scopes {
            // In the home directory, the project's file is the user's own.
            let is_new =
                |new: &Places| all.iter().all(|(.., old)| real_path(&old.servers) != real_path(&new.servers));
            if let Some(places) = host.places(scope).filter(is_new) {
                all.push((host, scope.clone(), places));
            }
        }
    }
    Ok(all)
}

fn finish(outcome: Outcome<()>) -> Result<ExitCode, Usage> {
    let Err(message) = outcome else { return Ok(ExitCode::SUCCESS) };
    output::to_stderr(&format!("surefile: {message}"));
    Ok(ExitCode::FAILURE)
}

/// A closed output must not stop a change halfway.
fn say(text: &str) {
    if let Err(error) = output::to_stdout(text) {
        tracing::warn!(%error, "could not print a message");
    }
}

fn list_hosts(command: &str, common: &Common) -> Outcome<()> {
    let mut is_any_found = false;
    for (host, scope, places) in all_places(common)? {
        let state = match Draft::open(&places.servers) {
            Ok(file) if file.get(&host.entry_keys()).is_some() => "installed",
            _ if scope.is_project() || !host.is_found(&scope) => continue,
            Ok(_) => "not installed",
            Err(_) => "cannot be read",
        };
        is_any_found = true;
        say(&format!("{:<22} {state:<15} {}", host.arguments(&scope), places.servers.display()));
    }
    if !is_any_found {
        say("No host's settings were found.");
    }
    let names = Vec::from_iter(Host::all().map(Host::name)).join(", ");
    say(&format!("Run `surefile {command} HOST`, with one of: {names}."));
    Ok(())
}

/// One run of `install` or `uninstall`.
struct Job<'a> {
    host: Host,
    scope: Scope,
    places: Places,
    is_dry_run: bool,
    common: &'a Common,
}

impl<'a> Job<'a> {
    fn new(host: Host, is_project: bool, is_dry_run: bool, common: &'a Common) -> Outcome<Self> {
        let scope = if is_project { project_scope(common)? } else { Scope::user()? };
        let places = host
            .places(&scope)
            .ok_or(format!("{} has no settings for one project. Leave out --project.", host.title()))?;
        Ok(Self { host, scope, places, is_dry_run, common })
    }

    fn install(&self, exclusive: bool, trust: bool, tools: &[ToolDefinition]) -> Outcome<()> {
        let (host, entry) = (self.host, self.host.entry_keys());
        let mut before = vec![Draft::open(&self.places.servers)?];
        if let Some(path) = self.places.permissions.as_ref().filter(|_| exclusive || trust) {
            before.push(Draft::open(path)?);
        }
        let mut servers = before[0].clone();
        let mut permissions = before.get(1).cloned();
        let wishes =
            Wishes { trust, exclusive, is_first: servers.get(&entry).is_none(), scope: &self.scope, tools };
        let launch = self.launch(&servers)?;
        launch.write(host, &mut servers)?;
        let mut notes = host.configure(&wishes, &mut servers, permissions.as_mut())?;
        if launch.is_direct {
            self.keep_program()?;
        } else {
            notes.push("The entry starts surefile through another program, which was kept.");
        }
        if self.scope.is_project() && servers.is_changed() {
            notes.push("The entry has paths of this machine. Mind that before you commit it.");
        }

        let after = Vec::from_iter([servers].into_iter().chain(permissions));
        let changed = Vec::from_iter(before.iter().zip(&after).filter(|(_, after)| after.is_changed()));
        if changed.is_empty() {
            say(&format!("{} has surefile already, in {}.", host.title(), self.places.servers.display()));
        } else {
            let mut records = Records::load(host)?;
            for (before, after) in &changed {
                records.add(before, after, &entry)?;
                show_diff(after);
            }
            if self.is_dry_run {
                say("Dry run: nothing was saved.");
            } else {
                // Save the record first. A record of a change that never happened does no harm.
                records.save(self.common.state_dir.clone())?;
                for (_, file) in &changed {
                    self.saver().save(&file.path, file.original.as_ref(), Some(&file.text))?;
                }
                say(&format!("Installed. Restart {}, and check with `surefile doctor`.", host.title()));
            }
        }
        notes.iter().for_each(|note| say(&format!("Note: {note}")));
        Ok(())
    }

    /// Makes sure that the entry's program is not in a temporary cache.
    fn keep_program(&self) -> Outcome<()> {
        program::require_lasting()?;
        if !self.is_dry_run
            && let Some(copy) = program::keep()?
        {
            say(&format!(
                "This program runs from a temporary cache, so it was copied to {}.",
                copy.display()
            ));
        }
        Ok(())
    }

    /// The command for the entry. An existing one keeps its arguments, and gets this program's path.
    fn launch(&self, servers: &Draft) -> Outcome<Launch> {
        let own = Launch::own()?;
        let not_ours = || {
            format!(
                "the entry `{ENTRY}` in {} does not run `surefile serve`. Rename it, or remove it with \
                 `surefile uninstall {}`, and try again.",
                servers.path.display(),
                self.host.arguments(&self.scope)
            )
        };
        let has_url = |key| servers.get(&[&command_keys(self.host, servers), &[key][..]].concat()).is_some();
        let old = Launch::read(self.host, servers)?;
        let is_bare = old.as_ref().is_none_or(|old| old.arguments.is_empty());
        let mut launch = match old {
            None if has_url("url") || has_url("httpUrl") => return Err(not_ours()),
            None => own,
            Some(old) if old.is_direct && is_bare => own,
            Some(old) if !old.arguments.iter().any(|word| word == "serve") => return Err(not_ours()),
            Some(old) if old.is_direct => Launch { program: own.program, ..old },
            Some(wrapped) => wrapped,
        };
        launch.add_flags(self.common)?;
        if is_bare {
            launch.add_default_root(self.host, &self.scope)?;
        }
        Ok(launch)
    }

    fn uninstall(&self, tools: &[ToolDefinition]) -> Outcome<()> {
        let (host, entry) = (self.host, self.host.entry_keys());
        let mut records = Records::load(host)?;
        let mut notes = Vec::new();

        let mut servers = Draft::open(&self.places.servers)?;
        let servers_record = records.take(&servers.path);
        let mut permissions = None;
        if let Some(path) = &self.places.permissions {
            match records.take(path) {
                Some(record) => permissions = Some((Draft::open(path)?, record)),
                None if servers_record.is_none() && servers.get(&entry).is_some() => {
                    permissions = Draft::open(path).ok().map(|file| (file, Record::default()));
                }
                None => {}
            }
        }
        let had_additions =
            servers_record.as_ref().is_some_and(|record| has_additions(&servers, record, &entry));
        if let Some((file, record)) = &mut permissions {
            record.undo(file, &entry)?;
        }
        match &servers_record {
            Some(record) => record.undo(&mut servers, &entry)?,
            None if servers.get(&entry).is_some() => {
                let permissions = permissions.as_mut().map(|(file, _)| file);
                notes.extend(self.remove_without_record(tools, &mut servers, permissions)?);
            }
            None => {}
        }
        if servers.get(&entry).is_some() {
            notes.push(
                "The entry that you had before `install` is still there. Run this again to remove it.".into(),
            );
        }

        // Turn the host's own tools back on before removing surefile's.
        let mut files = Vec::from_iter(permissions);
        files.push((servers, servers_record.unwrap_or_default()));
        files.retain(|(file, _)| file.is_changed());
        files.iter().for_each(|(file, _)| show_diff(file));
        if !self.is_dry_run {
            for (file, record) in &files {
                let is_gone = record.created_file && file.text.is_empty();
                self.saver().save(&file.path, file.original.as_ref(), (!is_gone).then_some(&file.text))?;
            }
            // One file's folder may hold the other's, so the deepest go first.
            let mut dirs = Vec::from_iter(files.iter().flat_map(|(_, record)| &record.created_dirs));
            dirs.sort();
            let unrecorded = Saver { keeps_history: false, ..self.saver() };
            dirs.iter().rev().for_each(|dir| unrecorded.remove_empty_dir(dir));
            records.save(self.common.state_dir.clone())?;
        }
        if had_additions && !self.is_dry_run {
            let file = real_path(&self.places.servers);
            notes.push(format!(
                "What you had added to the entry went with it. `surefile undo {file:?} --root {:?}` brings it back.",
                files::existing_parent(&file)
            ));
        }
        say(&match (files.is_empty(), self.is_dry_run) {
            (true, _) => format!("There is nothing to take out of {}.", self.places.servers.display()),
            (false, true) => "Dry run: nothing was saved.".into(),
            (false, false) => format!("Uninstalled. Restart {}.", host.title()),
        });
        notes.iter().for_each(|note| say(&format!("Note: {note}")));
        Ok(())
    }

    /// For an entry that was made by hand, or on another machine. Removes it and each setting that names surefile.
    /// Settings that turn the host's own tools off may be the user's, so those are only reported.
    fn remove_without_record(
        &self,
        tools: &[ToolDefinition],
        servers: &mut Draft,
        permissions: Option<&mut Draft>,
    ) -> Outcome<Vec<String>> {
        let entry = self.host.entry_keys();
        servers.write(&entry, None)?;

        // Run a full `install` on empty files, to learn every change that it can make.
        let wishes = Wishes { trust: true, exclusive: true, is_first: true, scope: &self.scope, tools };
        let mut full = Draft::empty(&servers.path);
        let mut full_permissions = permissions.as_ref().map(|file| Draft::empty(&file.path));
        self.host.configure(&wishes, &mut full, full_permissions.as_mut())?;

        let mut notes = Vec::new();
        for (file, full) in [(servers, full)].into_iter().chain(permissions.zip(full_permissions)) {
            let is_own_file = file.path.file_stem().is_some_and(|name| name == ENTRY);
            let names_surefile = |change: &Change| {
                let value = change.value().as_str().unwrap_or_default();
                is_own_file || value.contains(ENTRY) || change.keys().iter().any(|key| key.contains(ENTRY))
            };
            let (ours, others): (Vec<_>, Vec<_>) = full.changes.into_iter().partition(names_surefile);
            file.undo(&ours, &entry)?;
            let is_in_force = |change: &&Change| match (change, file.get(change.keys())) {
                (Change::Added { value, .. }, Some(list)) => {
                    list.as_array().is_some_and(|it| it.contains(value))
                }
                (_, now) => {
                    now == Some(change.value()) && [json!("deny"), json!(false)].contains(change.value())
                }
            };
            if let Some(change) = others.iter().find(is_in_force) {
                notes.push(format!(
                    "`{}` in {} still turns the host's own tools off. There is no record that `install` set it, so it \
                     was left.",
                    change.keys().join("."),
                    file.path.display()
                ));
            }
        }
        Ok(notes)
    }

    fn saver(&self) -> Saver {
        Saver {
            state_dir: self.common.state_dir.clone(),
            is_private: !self.scope.is_project(),
            keeps_history: true,
        }
    }
}

/// Whether an entry that `install` created now holds something that `install` did not put there.
fn has_additions(file: &Draft, record: &Record, entry: &[&str]) -> bool {
    let mut rest = file.clone();
    let inside = Vec::from_iter(record.changes.iter().filter(|change| !change.creates(entry)).cloned());
    record.changes.iter().any(|change| change.creates(entry))
        && rest.undo(&inside, entry).is_ok()
        && rest.get(entry).is_some_and(|rest| *rest != json!({}))
}

fn show_diff(file: &Draft) {
    let old = file.original.as_ref().map_or("", |original| &original.text);
    let diff = terminal::text_diff(&file.path.display().to_string(), old, &file.text, &io::stdout());
    if let Err(error) = output::styled_to_stdout(&diff) {
        tracing::warn!(%error, "could not print a diff");
    }
}
