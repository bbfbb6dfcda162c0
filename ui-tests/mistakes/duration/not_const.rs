use std::time::Duration;

fn drain() -> Duration {
    Duration::from_secs(25)
}

#[graceful::main(drain = drain(), grace = "30s")]
async fn main() {}
