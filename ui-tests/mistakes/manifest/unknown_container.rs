#[graceful::main(drain = "5s", manifest = "deploy/pod.yaml", container = "web")]
async fn main() {}
