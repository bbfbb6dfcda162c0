//! The retrying client, on the command line. It finds the service at `ADDRESS`.

use anyhow::{Context, bail};
use reservations::{Client, Settings};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let client = Client::new(Settings::from_env()?.address)?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let reservation = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["reserve", seat, name] => {
            client
                .reserve(seat.parse().context("bad SEAT")?, name)
                .await?
        }
        ["pay", id] => client.pay(id.parse().context("bad ID")?).await?,
        ["show", id] => client.look_up(id.parse().context("bad ID")?).await?,
        _ => bail!("usage: reservations-client reserve SEAT NAME | pay ID | show ID"),
    };
    println!("{}", serde_json::to_string(&reservation)?);
    Ok(())
}
