#[graceful::main(drain = "45s", manifest = "deploy/default.yaml")]
async fn main() {}
