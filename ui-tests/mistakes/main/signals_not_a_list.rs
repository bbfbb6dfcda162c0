#[graceful::main(drain = "25s", grace = "30s", signals = "TERM")]
async fn main() {}
