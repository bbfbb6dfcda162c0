//! How long a preStop hook takes. Only a sleep has a length that can be read.

use std::time::Duration;

use serde_json::Value;

use super::seconds;
use crate::document::{field, items};
use crate::{Error, duration};

pub enum PreStop {
    None,
    Sleep(Duration),
    /// Says what the signal waits for. A command is never quoted, since it may hold a secret.
    Unknown(&'static str),
}

impl PreStop {
    pub fn read(hook: &Value, grace: Duration) -> Result<Self, Error> {
        let handlers: Vec<_> = ["sleep", "exec", "httpGet", "tcpSocket"]
            .into_iter()
            .filter_map(|kind| Some((kind, field(hook, kind)?)))
            .collect();
        match handlers[..] {
            [] if hook.is_null() => Ok(Self::None),
            [("sleep", sleep)] => match seconds("preStop.sleep.seconds", &sleep["seconds"])? {
                length if length > grace => Err("Kubernetes rejects a preStop sleep that is longer than the grace period; shorten it".to_owned()),
                length => Ok(Self::Sleep(length)),
            },
            [("exec", exec)] => {
                let words: Option<Vec<_>> = items(&exec["command"]).iter().map(Value::as_str).collect();
                let words = words.filter(|words| !words.is_empty());
                let words = words.ok_or("Kubernetes rejects a preStop `command` that is not a list of strings; quote each word")?;
                Ok(sleep_in_command(&words).map_or(Self::Unknown("its preStop hook runs a command that is more than a sleep"), Self::Sleep))
            }
            [_] => Ok(Self::Unknown("its preStop hook calls the container")),
            _ => Err("Kubernetes rejects a `preStop` that has not exactly one of `sleep`, `exec` and `httpGet`".to_owned()),
        }
    }
}

/// The length of a command that only sleeps.
fn sleep_in_command(mut words: &[&str]) -> Option<Duration> {
    while let ("env" | "busybox", rest) = program(words)? {
        words = rest;
    }
    match program(words)? {
        ("sh" | "bash" | "ash" | "dash" | "zsh", [options @ .., script]) if is_inline(options) => {
            sleep_in_script(script)
        }
        _ => sleep(words),
    }
}

/// Whether a shell's options make its last argument a script, as `-c` and `-ec` do.
fn is_inline(options: &[&str]) -> bool {
    let flags: Option<String> = options
        .iter()
        .map(|option| option.strip_prefix('-'))
        .collect();
    flags.is_some_and(|flags| {
        flags.contains('c') && flags.chars().all(|flag| "celux".contains(flag))
    })
}

/// The length of a script that is only sleeps, in turn.
fn sleep_in_script(script: &str) -> Option<Duration> {
    let mut total = None::<Duration>;
    for line in script.lines() {
        let words = line
            .split_ascii_whitespace()
            .take_while(|word| !word.starts_with('#'));
        let line = words.collect::<Vec<_>>().join(" ");
        for command in line
            .split(';')
            .flat_map(|list| list.split("&&"))
            .filter(|command| !command.trim().is_empty())
        {
            let words: Vec<_> = command.split_ascii_whitespace().collect();
            let last = words.strip_prefix(&["exec"]);
            let length = sleep(last.unwrap_or(&words))?;
            total = Some(total.unwrap_or_default().checked_add(length)?);
            if last.is_some() {
                return total;
            }
        }
    }
    total
}

fn sleep(words: &[&str]) -> Option<Duration> {
    match program(words)? {
        ("sleep", operands @ [_, ..]) => {
            operands.iter().try_fold(Duration::ZERO, |total, operand| {
                total.checked_add(duration::sleep(operand)?)
            })
        }
        _ => None,
    }
}

/// The program's name without its directory, and its arguments.
fn program<'a, 'b>(words: &'a [&'b str]) -> Option<(&'b str, &'a [&'b str])> {
    let (path, arguments) = words.split_first()?;
    let is_plain = path
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "/._-".contains(letter));
    Some((path.rsplit('/').next().filter(|_| is_plain)?, arguments))
}
