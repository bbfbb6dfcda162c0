#[graceful::main(drain = "5s", manifest = "deploy/endless.service")]
async fn main() {}
