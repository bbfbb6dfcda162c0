#[graceful::main(drain = "25s", grace = "30s", signals = ["TERM", "KILL"])]
async fn main() {}
