#[graceful::main(drain = "25s", grace = "30s", flavor = "single")]
async fn main() {}
