#[graceful::main(drain = "25s", grase = "30s")]
async fn main() {}
