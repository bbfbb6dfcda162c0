use std::time::Duration;

#[graceful::main(drain = "25s", grace = Duration::MAX)]
async fn main() {}
