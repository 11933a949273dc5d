//! The names of files that hold credentials, and of values that are secret.

use std::ffi::OsStr;
use std::path::Path;

/// The names of such files, besides the many forms of `.env`.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".envrc", ".flaskenv", ".dev.vars", ".secrets", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pypirc", ".netrc", "_netrc",
    ".pgpass", "pgpass.conf", ".pg_service.conf", ".my.cnf", ".git-credentials", ".s3cfg", ".boto", ".terraformrc",
    "terraform.rc", "rclone.conf", "auth.json", "credentials", "credentials.json", ".credentials.json",
    "credentials.toml", "credentials.yml", "credentials.yaml", "credentials.tfrc.json",
    "application_default_credentials.json", "secrets.json", "secrets.toml", ".secrets.toml", "secrets.yml",
    "secrets.yaml", "secrets.properties", "key.properties", "keystore.properties", "local.settings.json", ".renviron",
    ".dockercfg", ".authinfo", "kubeconfig",
];
/// Names that hold credentials only in a certain directory.
const IN_DIRS: [(&str, &str); 5] = [
    (".aws", "config"),
    (".docker", "config.json"),
    (".kube", "config"),
    ("gh", "hosts.yml"),
    (".gradle", "gradle.properties"),
];
const BACKUP_ENDINGS: [&str; 7] = ["~", ".bak", ".backup", ".old", ".orig", ".save", ".local"];
const EXAMPLE_WORDS: [&str; 3] = ["example", "sample", "template"];
/// After `NAME.env`, only these make a file of credentials, since `app.env.ts` is a program.
const STAGES: [&str; 7] = ["dev", "development", "test", "staging", "prod", "production", "txt"];
/// Words that contain "key", "token" or the like by coincidence.
#[rustfmt::skip]
const HARMLESS_WORDS: &[&str] = &[
    "monkey", "donkey", "turkey", "hockey", "hotkey", "valkey", "keyboard", "keychain", "keycloak", "keydb", "keyframe",
    "keymap", "keyring", "keyspace", "keystone", "keyvault", "keyword", "bypass", "compass", "secretary",
];
pub(super) const MAX_NAME_LEN: usize = 200;

/// Whether the file's name says that it holds credentials, and not examples of them.
pub fn is_credentials_file(path: &Path) -> bool {
    let lower = |name: Option<&OsStr>| name.unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let full_name = lower(path.file_name());
    let name = BACKUP_ENDINGS.iter().find_map(|end| full_name.strip_suffix(end)).unwrap_or(&full_name);
    // Emacs saves unsaved work as `#NAME#`.
    let name = name.trim_matches('#');
    let is_dotenv = name.ends_with(".env")
        || name.rsplit_once(".env.").is_some_and(|(stem, stage)| {
            STAGES.contains(&stage) && !EXAMPLE_WORDS.iter().any(|word| stem.ends_with(word))
        })
        || name.starts_with(".dev.vars.")
        || name.strip_prefix(".env").is_some_and(|rest| {
            rest.starts_with(|next: char| !next.is_alphabetic()) || rest.starts_with("rc.")
        });
    if is_dotenv {
        let last_part = name.strip_suffix(".env").unwrap_or(name).rsplit(['.', '-', '_']).next();
        return !last_part.is_some_and(|part| EXAMPLE_WORDS.contains(&part));
    }
    let is_in = |dir: &str| lower(path.parent().and_then(Path::file_name)) == dir;
    name.ends_with(".tfvars")
        || name.ends_with(".tfvars.json")
        || name.starts_with("client_secret") && name.ends_with(".json")
        || NAMES.contains(&name)
        || IN_DIRS.iter().any(|(dir, own)| *own == name && is_in(dir))
}

/// Whether the name says key, token, secret or password.
pub(super) fn is_secret_name(name: &[u8], value: &[u8]) -> bool {
    let name = &name[name.len().saturating_sub(MAX_NAME_LEN)..];
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && b.is_ascii_alphabetic()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let mut words =
        name.chunk_by(is_one_word).map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).peekable();
    while let Some(word) = words.next() {
        let is_last = words.peek().is_none();
        let says_secret = match word.as_str() {
            _ if HARMLESS_WORDS.iter().any(|own| matches!(word.strip_prefix(own), Some("" | "s"))) => false,
            // `MAX_TOKENS=4096` is a count.
            "tokens" => !value.first().is_some_and(u8::is_ascii_digit) || value.len() > 12,
            "auth" | "authorization" | "credentials" => is_last,
            "salt" | "pat" => true,
            _ if word.contains("tokeniz") => false,
            _ => {
                ["pass", "pw", "pwd", "psw"].iter().any(|end| word.ends_with(end))
                    || ["key", "token", "secret", "passw", "passphrase", "passcode"]
                        .iter()
                        .any(|part| word.contains(part))
            }
        };
        if says_secret {
            return true;
        }
    }
    false
}

/// Whether a table of this name also holds values that are not secret, such as a user. The names inside it then decide.
pub(super) fn is_group_name(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    ["auth", "authorization", "credentials"].iter().any(|end| name.ends_with(end.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_credentials_are_told_by_name() {
        let real = ".env .ENV a/.env.local .env.production.local prod.env .env~ .env-prod prod.env.bak .envrc .npmrc \
            u/.aws/credentials .docker/config.json .env.example.com main.tfvars a.tfvars.json .env2 .env(1) #.env# \
            prod.env.txt app.env.prod .dev.vars.staging client_secret_1.json .Renviron";
        let others = ".env.example .env.local.sample example.env .env-template .envrc.example env.py config.json \
            .environment .npmrc.template credentials.py rc app.env.ts example.env.txt .dev.vars.example";
        real.split(' ').for_each(|path| assert!(is_credentials_file(path.as_ref()), "{path}"));
        others.split(' ').for_each(|path| assert!(!is_credentials_file(path.as_ref()), "{path}"));
    }
}
