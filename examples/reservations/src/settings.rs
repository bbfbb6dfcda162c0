//! Settings, from the environment.

use std::{env, num::NonZeroU32, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};

/// How one instance is set up.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where to listen.
    pub address: String,
    /// The SQLite file, which instances share.
    pub database: PathBuf,
    /// How long a seat is held without payment.
    pub hold: Duration,
    /// How often to look for holds that have run out.
    pub sweep: Duration,
    /// Seats are numbered from 1 to this.
    pub seats: u32,
}

impl Settings {
    /// Reads `ADDRESS`, `DATABASE`, `HOLD`, `SWEEP` and `SEATS`, each of which has a default.
    pub fn from_env() -> anyhow::Result<Self> {
        Ok(Self {
            address: read("ADDRESS", "127.0.0.1:8080", |text| Ok(text.into()))?,
            database: read("DATABASE", "reservations.db", |text| Ok(text.into()))?,
            hold: read("HOLD", "15m", duration)?,
            sweep: read("SWEEP", "1m", duration)?,
            seats: read("SEATS", "100", |text| Ok(text.parse::<NonZeroU32>()?.get()))?,
        })
    }
}

fn read<T>(name: &str, default: &str, parse: fn(&str) -> anyhow::Result<T>) -> anyhow::Result<T> {
    let text = match env::var(name) {
        Err(env::VarError::NotPresent) => default.to_owned(),
        text => text.with_context(|| format!("cannot read {name}"))?,
    };
    // An empty path would give a temporary database, which is deleted at exit.
    ensure!(!text.is_empty(), "{name} is empty");
    parse(&text).with_context(|| format!("{name} cannot be {text:?}"))
}

fn duration(text: &str) -> anyhow::Result<Duration> {
    let duration = humantime::parse_duration(text)?;
    let allowed = Duration::from_millis(1)..=Duration::from_hours(365 * 24);
    ensure!(allowed.contains(&duration), "it must be from 1ms to 365d");
    Ok(duration)
}
