#[graceful::main(drain = "5s", manifest = "deploy/default.yaml", signals = ["INT"])]
async fn main() {}
