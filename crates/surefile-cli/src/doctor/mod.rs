//! `surefile doctor`: starts the server as each host would, and says what is in force there and what is wrong.

mod probe;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use serde::Serialize;
use serde_json::{Value, json};
use surefile::{Mode, Settings, Workspace};
use surefile_text::names::escaped;

use self::probe::{Program, Trial};
use crate::args::{Cli, Command, Common};
use crate::install::{self, Draft, Host, Launch, Outcome, Scope, WORKSPACE_FOLDER, real_path};
use crate::{Usage, output, setup};

/// What was found for one entry, or for surefile as this shell starts it.
#[derive(Default, Serialize)]
struct Check {
    /// `None` for this shell.
    host: Option<String>,
    is_project: bool,
    /// The host's settings file.
    file: Option<String>,
    command: Vec<String>,
    /// Whether a read and an edit were made, and came out right.
    works: bool,
    user_file: Option<String>,
    state_dir: Option<String>,
    /// The settings and rules that differ from the defaults, as `surefile config --json` prints them.
    settings: Vec<Value>,
    ignore_files: Vec<Value>,
    budget: Option<Budget>,
    faults: Vec<Fault>,
    notes: Vec<String>,
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
struct Budget {
    max_bytes: usize,
    max_tokens: u64,
    max_lines: Option<usize>,
    pictures: bool,
}

#[derive(Serialize)]
struct Fault {
    problem: String,
    fix: String,
}

/// What every check needs to know.
struct Examiner<'a> {
    common: &'a Common,
    project: PathBuf,
    /// What `surefile config` says in this shell, unless the settings are broken.
    shell: Option<Value>,
}

pub(crate) fn run(common: Common, as_json: bool) -> Result<ExitCode, Usage> {
    let (Scope::Project(project) | Scope::User(project)) = install::project_scope(&common).map_err(Usage)?;
    let mut examiner = Examiner { common: &common, project, shell: None };
    let mut checks = vec![examiner.check_shell()];
    for (host, scope, places) in install::all_places(&common).map_err(Usage)? {
        checks.extend(examiner.check_host(host, &scope, &places.servers));
    }

    let faults: usize = checks.iter().map(|check| check.faults.len()).sum();
    let mut paragraphs = Vec::from_iter(checks.iter().map(Check::to_text));
    if checks.len() == 1 {
        paragraphs.push("No host has surefile yet. `surefile install` lists those that it finds.".into());
    }
    paragraphs.push(match faults {
        0 => "No faults.".into(),
        1 => "1 fault.".into(),
        _ => format!("{faults} faults."),
    });
    let text = paragraphs.join("\n\n");
    if as_json {
        let report = json!({"is_error": faults > 0, "text": text, "kind": "doctor", "checks": checks});
        output::to_stdout(&report.to_string())?;
    } else {
        output::to_stdout(&text)?;
    }
    Ok(if faults > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Examiner<'_> {
    fn check_shell(&mut self) -> Check {
        let mut check = Check { title: "This shell".into(), ..Check::default() };
        let workspace = setup::settings(self.common, Mode::Allow).and_then(|settings| {
            setup::builder(vec![self.project.clone()], self.common).settings(settings).build()
        });
        match workspace {
            Ok(workspace) => {
                check.notes = workspace.warnings();
                self.shell = Some(setup::settings_report(&workspace, self.common));
            }
            Err(error) => {
                check.fault(error.to_string(), "Mend that, and run this again.");
                return check;
            }
        }
        match self.own_launch() {
            Ok(launch) => self.start(&mut check, None, &launch, self.program(&launch, None), "Mend that."),
            Err(problem) => check.fault(problem, "Mend that, and run this again."),
        }
        check
    }

    /// `None` if the host does not have surefile.
    fn check_host(&self, host: Host, scope: &Scope, path: &Path) -> Option<Check> {
        let mut check = Check {
            title: format!("{}{}", host.title(), if scope.is_project() { ", in this project" } else { "" }),
            host: Some(host.name()),
            is_project: scope.is_project(),
            file: Some(path.display().to_string()),
            ..Check::default()
        };
        match Draft::open(path) {
            Ok(file) if file.get(&host.entry_keys()).is_some() => {
                self.check_entry(&mut check, host, scope, &file)
            }
            Err(problem) if install::mentions_surefile(path) => {
                check.fault(problem, "Until then, the host cannot start surefile.")
            }
            _ => return None,
        }
        Some(check)
    }

    fn check_entry(&self, check: &mut Check, host: Host, scope: &Scope, file: &Draft) {
        let names = host.arguments(scope);
        let install = format!("Run `surefile install {names}`.");
        let start_afresh = format!(
            "Mend the entry, or run `surefile uninstall {names}` and then `surefile install {names}`."
        );
        let mut launch = match Launch::read(host, file) {
            Ok(Some(launch)) => launch,
            Ok(None) => return check.fault("the entry has no command".into(), &start_afresh),
            Err(problem) => return check.fault(problem, &start_afresh),
        };
        check.command = launch.words();
        let entry = file.get(&host.entry_keys()).unwrap_or(&Value::Null);
        if entry["enabled"] == false || entry["disabled"] == true {
            check.notes.push("The entry is switched off, so the host does not start it.".into());
        }
        if let Some(problem) = missing_setting(host, file) {
            check.fault(problem.into(), &install);
        }

        let program = Path::new(&launch.program[0]);
        if program.is_absolute() && !install::exists(program) {
            let fix = if launch.is_direct { &install } else { &start_afresh };
            return check.fault(format!("the program {} is gone", program.display()), fix);
        }
        let fields = file.get(&install::command_keys(host, file)).unwrap_or(&Value::Null);
        if scope.is_project() && !self.is_as_installed(host, scope, &launch, fields) {
            return check.notes.push(
                "It was not started. A project's settings may come from anyone, and this entry is not the one that \
                 a plain `surefile install` writes here."
                    .into(),
            );
        }
        if !program.is_absolute() && launch.is_direct {
            check
                .notes
                .push(format!("A host that is started from the desktop may not find the program. {install}"));
        }
        for word in launch.program.iter_mut().chain(&mut launch.arguments) {
            *word = word.replace(WORKSPACE_FOLDER, &self.project.to_string_lossy());
        }
        if launch.words().iter().any(|word| word.contains("${") || word.contains("{env:")) {
            return check
                .notes
                .push("It was not started, since only the host can fill in its variables.".into());
        }

        self.start(check, Some(host), &launch, self.program(&launch, Some(fields)), &start_afresh);
        self.compare_with_shell(check, &launch, &install);
    }

    /// Whether it is safe to run an entry that may have come with a repository.
    fn is_as_installed(&self, host: Host, scope: &Scope, launch: &Launch, fields: &Value) -> bool {
        let plain =
            self.own_launch().and_then(|mut plain| plain.add_default_root(host, scope).map(|()| plain));
        let has_more = ["env", "environment", "cwd"].iter().any(|key| fields.get(key).is_some());
        !has_more && (plain.as_ref() == Ok(launch) || Launch::own().as_ref() == Ok(launch))
    }

    fn own_launch(&self) -> Outcome<Launch> {
        let mut launch = Launch::own()?;
        launch.add_flags(&Common { roots: Vec::new(), ..self.common.clone() })?;
        Ok(launch)
    }

    /// `fields` are the entry's fields other than its command.
    fn program(&self, launch: &Launch, fields: Option<&Value>) -> Program {
        let fields = fields.unwrap_or(&Value::Null);
        let variables = ["env", "environment"].iter().filter_map(|key| fields[key].as_object()).flatten();
        let dir = fields["cwd"].as_str().filter(|dir| !dir.contains("${"));
        Program {
            words: launch.program.clone(),
            dir: self.project.join(dir.unwrap_or_default()),
            variables: variables
                .filter_map(|(name, value)| Some((name.clone(), value.as_str()?.into())))
                .collect(),
        }
    }

    /// Asks the program for its settings, and then tries it as a server.
    fn start(&self, check: &mut Check, host: Option<Host>, launch: &Launch, program: Program, fix: &str) {
        check.command = launch.words();
        if !install::exists(&program.dir) {
            return check.fault(format!("its `cwd`, {}, is gone", program.dir.display()), fix);
        }
        let flags = match serve_flags(&launch.arguments) {
            Ok(flags) => flags,
            Err(cause) => return check.fault(format!("its arguments are wrong: {cause}"), fix),
        };
        if host == Some(Host::ClaudeDesktop) && flags.roots.is_empty() {
            check.fault(
                "the entry names no directory, and Claude Desktop gives none".into(),
                "Run `surefile install claude-desktop --root DIR`.",
            );
        }
        let client_name = host.map_or("surefile-doctor", Host::client_name);
        match program.settings(&config_arguments(&flags)) {
            Ok(report) => check.take_settings(&report, client_name),
            Err(cause) => return check.fault(format!("the server does not start: {cause}"), fix),
        }
        let limit = check.budget.as_ref().map_or(usize::MAX, |budget| budget.max_bytes);
        match program.try_server(launch, client_name) {
            Ok(Trial::Works { reply_bytes }) if reply_bytes > limit => check.fault(
                format!("a reply had {reply_bytes} bytes, and the host would cut it. That program is an older surefile"),
                &format!("Run `surefile install {}`.", check.host.clone().unwrap_or_default()),
            ),
            Ok(Trial::Works { .. }) => check.works = true,
            Ok(Trial::Forbidden(refusal)) => {
                check.notes.push(format!("The server answers, but your rules cover the scratch file: {refusal}"))
            }
            Err(cause) if cause.contains("state directory") => check.fault(
                format!("the server does not work: {cause}"),
                "Make the state directory usable, or install with another --state-dir.",
            ),
            Err(cause) => check.fault(format!("the server does not work: {cause}"), fix),
        }
    }

    /// A variable that is set in this shell does not reach a host's server, unless the entry names it.
    fn compare_with_shell(&self, check: &mut Check, launch: &Launch, install: &str) {
        let (Some(shell), Some(state_dir)) = (&self.shell, check.state_dir.clone()) else { return };
        let is_same = |a: &str, b: &str| real_path(Path::new(a)) == real_path(Path::new(b));
        if let Some(own) = shell["user_file"].as_str() {
            let has_settings =
                shell["settings"].as_array().into_iter().flatten().any(|row| row["path"] == own);
            let sources = check.settings.iter().filter_map(|row| row["path"].as_str());
            let is_read = sources.chain(check.user_file.as_deref()).any(|file| is_same(file, own));
            if has_settings && !is_read {
                check.fault(format!("your settings and rules in {own} do not apply in this host"), install);
            }
        }
        if let Some(own) = shell["state_dir"].as_str().filter(|own| !is_same(own, &state_dir)) {
            let problem = format!(
                "its state directory is not this shell's, {own}, so `surefile undo` here misses its changes"
            );
            if launch.arguments.iter().any(|word| word.starts_with("--state-dir")) {
                check.notes.push(format!("Mind that {problem}."));
            } else {
                check.fault(problem, install);
            }
        }
    }
}

impl Check {
    fn fault(&mut self, problem: String, fix: &str) {
        self.faults.push(Fault { problem, fix: fix.into() });
    }

    /// `report` is what `surefile config --json` printed.
    fn take_settings(&mut self, report: &Value, client_name: &str) {
        let list = |field: &str| report[field].as_array().cloned().unwrap_or_default();
        self.user_file = report["user_file"].as_str().map(Into::into);
        self.state_dir = report["state_dir"].as_str().map(Into::into);
        self.ignore_files = list("ignore_files");
        self.settings = list("settings").into_iter().filter(|row| row["source"] != "default").collect();
        self.budget = budget(&self.settings, client_name);

        if self.settings.iter().any(|row| row["key"] == "mode" && row["value"] == "read-only") {
            self.notes.push(
                "The mode is read-only, so only what an `allow` rule names can be changed. The trial has such a rule."
                    .into(),
            );
        }
        let safe_bytes = surefile_mcp::Host::named(client_name).map_or(usize::MAX, |host| host.max_bytes);
        if self.budget.as_ref().is_some_and(|budget| budget.max_bytes > safe_bytes) {
            self.notes.push(format!(
                "Your `max_bytes` is above the {safe_bytes} that are safe here. Unless you have raised the host's own \
                 limit, it may cut lines that then count as seen."
            ));
        }
    }

    fn to_text(&self) -> String {
        let is_rule = |row: &&Value| ["allow", "ask", "deny"].iter().any(|key| row["key"] == *key);
        let setting = |row: &Value| format!("{} = {}", row["key"].as_str().unwrap_or_default(), row["value"]);
        let mut rows: Vec<(&str, String)> = Vec::new();
        if !self.command.is_empty() {
            rows.push(("command", self.command.join(" ")));
        }
        if let Some(state_dir) = &self.state_dir {
            if let Some(file) = &self.user_file {
                let absence = if install::exists(Path::new(file)) { "" } else { " (there is none yet)" };
                rows.push(("settings", format!("{file}{absence}")));
            }
            rows.extend(self.settings.iter().filter(|row| !is_rule(row)).map(|row| ("", setting(row))));
            let mut rules = Vec::from_iter(self.settings.iter().filter(is_rule).map(setting));
            rules.extend(
                self.ignore_files
                    .iter()
                    .filter_map(Value::as_str)
                    .map(|file| format!("deny what {file} names")),
            );
            if rules.is_empty() {
                rules.push("none".into());
            }
            rows.extend(
                rules
                    .into_iter()
                    .enumerate()
                    .map(|(index, rule)| (if index == 0 { "rules" } else { "" }, rule)),
            );
            rows.push(("state", state_dir.clone()));
        }
        if let Some(budget) = &self.budget {
            let lines = budget.max_lines.map(|lines| format!(", {lines} lines")).unwrap_or_default();
            let pictures = if budget.pictures { "" } else { ", no pictures" };
            rows.push((
                "budget",
                format!("{} bytes, {} tokens{lines}{pictures}", budget.max_bytes, budget.max_tokens),
            ));
        }
        if self.works {
            rows.push(("trial", "a read and an edit work".into()));
        }
        rows.extend(self.notes.iter().map(|note| ("note", note.clone())));
        for fault in &self.faults {
            rows.extend([("FAULT", fault.problem.clone()), ("fix", fault.fix.clone())]);
        }

        let file = self.file.as_ref().map(|file| format!(": {}", escaped(file, &[]))).unwrap_or_default();
        let rows = rows.iter().map(|(label, text)| format!("\n  {label:<9} {}", escaped(text, &[])));
        format!("{}{file}{}", self.title, rows.collect::<String>())
    }
}

/// What goes wrong because the entry lacks a setting that `install` makes.
fn missing_setting(host: Host, file: &Draft) -> Option<&'static str> {
    let [list, name] = host.entry_keys();
    let omitted = file.get(&[list, name, "omit_tools_from"]).and_then(Value::as_array);
    match host {
        Host::Codex if !omitted.is_some_and(|omitted| omitted.contains(&json!("code_mode"))) => {
            Some("the model calls surefile from scripts, and may never see what it is sent")
        }
        Host::Opencode if file.get(&["agent", "plan", "permission", "surefile_*"]).is_none() => {
            Some("plan mode does not hold back surefile's changes")
        }
        _ => None,
    }
}

/// The flags of a `serve` command, with its directories among the roots.
fn serve_flags(arguments: &[String]) -> Outcome<Common> {
    const NO_SERVE: &str = "they lack `serve`";
    if arguments.is_empty() {
        return Err(NO_SERVE.into());
    }
    let words = ["surefile"].into_iter().chain(arguments.iter().map(String::as_str));
    let first_line = |error: clap::Error| error.to_string().lines().next().unwrap_or_default().to_owned();
    let Cli { command, common } = Cli::try_parse_from(words).map_err(first_line)?;
    let Command::Serve { dirs, common: later, .. } = command else { return Err(NO_SERVE.into()) };
    let mut flags = common.followed_by(later);
    flags.roots.splice(..0, dirs);
    Ok(flags)
}

fn config_arguments(flags: &Common) -> Vec<String> {
    let named = |flag: &str, path: &PathBuf| format!("--{flag}={}", path.display());
    // A server may skip a missing directory. If it does not, the trial shows that.
    let roots = flags.roots.iter().filter(|root| root.starts_with("~") || install::exists(root));
    let mut arguments = Vec::from_iter(roots.map(|root| named("root", root)));
    arguments.extend(flags.configs.iter().map(|file| named("config", file)));
    arguments.extend(flags.user_config.iter().map(|file| named("user-config", file)));
    arguments.extend(flags.state_dir.iter().map(|dir| named("state-dir", dir)));
    arguments.extend(flags.settings.iter().map(|(key, value)| format!("--set={key}={value}")));
    arguments
}

fn budget(rows: &[Value], client_name: &str) -> Option<Budget> {
    let mut settings = Settings::new();
    for key in ["max_bytes", "max_tokens", "images"] {
        if let Some(row) = rows.iter().find(|row| row["key"] == key) {
            settings = settings.set(key, &row["value"].to_string()).ok()?;
        }
    }
    let workspace = Workspace::builder([""; 0]).settings(settings).build().ok()?;
    let limits = surefile_mcp::reply_limits(&workspace, client_name);
    Some(Budget {
        max_bytes: limits.bytes,
        max_tokens: limits.tokens,
        max_lines: limits.lines,
        pictures: limits.has_pictures,
    })
}
