class CreateUsersAndTaggings < ActiveRecord::Migration[6.1]
  def change
    create_table(:users) { |table| table.string :name, :token }
    create_join_table :tags, :tasks
  end
end
