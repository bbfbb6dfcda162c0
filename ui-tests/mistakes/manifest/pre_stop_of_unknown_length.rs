#[graceful::main(drain = "5s", manifest = "deploy/script.yaml")]
async fn main() {}
