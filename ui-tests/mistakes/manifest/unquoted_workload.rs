#[graceful::main(drain = "5s", manifest = "deploy/two.yaml", workload = api)]
async fn main() {}
