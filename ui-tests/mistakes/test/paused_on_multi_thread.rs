#[graceful::test(drain = "25s", grace = "30s", flavor = "multi_thread", start_paused = true)]
async fn drains() {}

fn main() {}
