#[graceful::main(drain = "5s", manifest = "deploy/pod.yaml", grace = "20s")]
async fn main() {}
