#[graceful::main(drain = "25s", manifest = "deploy/pod.yaml", grace = "20s")]
async fn main() {}
