<?php
// Installs the WordPress in ./site, with the login and the posts that are given as JSON on the standard input.
ini_set('display_errors', 'stderr');
$seed = json_decode(stream_get_contents(STDIN), true);
define('WP_INSTALLING', true);

function wp_mail() {
  return true;
}

require 'site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

['user' => $name, 'password' => $password] = $seed['login'];
$author = wp_install('Harbour Notes', $name, 'editor@example.test', false, '', $password)['user_id'];
wp_set_current_user($author);

// Avatars, pings and the editor's welcome guide all reach for other hosts.
update_option('show_avatars', 0);
update_option('ping_sites', '');
update_option('default_pingback_flag', 0);
update_user_meta($author, 'wp_persisted_preferences', [
  'core/edit-post' => ['welcomeGuide' => false],
  '_modified' => gmdate('c'),
]);
// PHP's own server does not rewrite addresses.
update_option('permalink_structure', '');

foreach ($seed['posts'] as $post) {
  wp_insert_post(wp_slash([
    'post_author' => $author,
    'post_title' => $post['title'],
    'post_status' => $post['status'],
    'post_date' => $post['date'],
    'post_content' => '<!-- wp:paragraph --><p>' . esc_html($post['text']) . '</p><!-- /wp:paragraph -->',
    'post_category' => [wp_create_category($post['category'])],
  ]));
}
