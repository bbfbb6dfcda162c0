#[graceful::main(drain = "5s", grace = "30s", workload = "api")]
async fn main() {}
