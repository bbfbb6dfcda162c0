#[graceful::main(drain = "25s", grace = "30s", skip = ["super::db"])]
async fn main() {}
