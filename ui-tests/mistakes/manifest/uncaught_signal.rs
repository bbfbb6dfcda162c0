#[graceful::main(drain = "5s", manifest = "deploy/compose.yaml")]
async fn main() {}
