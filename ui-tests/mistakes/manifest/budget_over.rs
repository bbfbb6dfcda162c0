#[graceful::main(drain = "18s", manifest = "deploy/pod.yaml")]
async fn main() {}
