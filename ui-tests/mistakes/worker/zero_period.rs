#[graceful::worker(every = "0s")]
async fn sweep() {}

fn main() {}
