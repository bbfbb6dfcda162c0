use std::time::Duration;

const GRACE: Duration = Duration::from_secs(20);

#[graceful::main(drain = "5s", manifest = "deploy/pod.yaml", grace = GRACE)]
async fn main() {}
