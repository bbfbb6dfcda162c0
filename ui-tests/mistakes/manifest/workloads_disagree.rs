#[graceful::main(drain = "5s", manifest = "deploy/two.yaml")]
async fn main() {}
