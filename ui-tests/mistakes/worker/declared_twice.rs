#[graceful::worker(every = "1m")]
#[graceful::worker(every = "1h")]
async fn sweep() {}

fn main() {}
