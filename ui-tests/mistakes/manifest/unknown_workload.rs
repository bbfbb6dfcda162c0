#[graceful::main(drain = "5s", manifest = "deploy/two.yaml", workload = "web")]
async fn main() {}
